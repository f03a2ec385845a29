package sluice.policy.parser;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.SourceLocation;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;

/**
 * One value of a YAML file, with its key and line for error messages. Every accessor checks that
 * the value is of the expected kind.
 */
final class YamlValue {
  /** Keeps parsing quick, even where a parser looks at each character many times. */
  private static final int MAX_LENGTH = 4000;

  private static final int VALUE_BYTES = 48;

  final String key;
  private final YamlFile file;
  private final YamlNode node;
  private final int line;
  private final int depth;

  /** Null until it is read, and for a value without variables. */
  private @Nullable Expansion expansion;

  YamlValue(YamlFile file, String key, YamlNode node, int line, int depth) {
    file.visit(line, depth);
    file.charge(VALUE_BYTES + key.length(), line);
    this.file = file;
    this.key = key;
    this.node = node;
    this.line = line;
    this.depth = depth;
  }

  SourceLocation sourceLocation() {
    return new SourceLocation(file.name, line);
  }

  /** An error at this value. It shows a variable by its name, never by its value. */
  PolicyException error(String reason) {
    return file.error(line, expansion == null ? reason : expansion.hideIn(reason));
  }

  /** Equal for values that are written alike. */
  int hash() {
    return node.hash();
  }

  /** Counts the memory of what is built from this value against the parser's limit. */
  void charge(long heapBytes) {
    file.charge(heapBytes, line);
  }

  /** Counts a file that this value names against the parser's limits. */
  void charge(FileContent content) {
    file.chargeFile(content, line);
  }

  boolean isEmpty() {
    return node.isScalar() && (node.kind == YamlNode.Kind.NULL || node.text.isEmpty());
  }

  boolean isMapping() {
    return node.kind == YamlNode.Kind.MAPPING;
  }

  /** A single value, with its variables replaced and without the space around it. */
  String text() {
    String text = longText();
    if (text.length() > MAX_LENGTH) {
      throw error(
          "the value of " + Printable.quoted(key) + " has more than " + MAX_LENGTH + " characters");
    }
    return text;
  }

  /** As {@link #text}, without the limit on length. */
  String longText() {
    requirePresent();
    if (!node.isScalar()) {
      throw error(Printable.quoted(key) + " takes a single value");
    }
    if (node.kind == YamlNode.Kind.TAGGED) {
      throw error("YAML reads a leading ! as a tag; to exclude something, use 'not'");
    }
    String text = withVariables();
    charge(text.length());
    if (text.indexOf('\uFFFD') >= 0) {
      throw error(
          "the value of " + Printable.quoted(key) + " is not valid UTF-8; save the file as UTF-8");
    }
    return text;
  }

  private String withVariables() {
    if (file.variables == null || !node.text.contains(Variables.START)) {
      return node.text;
    }
    if (expansion == null) {
      try {
        expansion = file.variables.expand(node.text);
      } catch (IllegalArgumentException e) {
        throw error(key + " " + Printable.quoted(node.text) + ": " + e.getMessage());
      }
    }
    if (expansion.text.isEmpty()) {
      throw file.error(
          line,
          Printable.quoted(key)
              + " has no value, since "
              + Printable.quoted(node.text)
              + " is empty");
    }
    return expansion.text;
  }

  /** The text as a parser reads it. What the parser refuses becomes an error at this line. */
  <T> T as(Function<String, T> parser) {
    return parsed(text(), parser);
  }

  /** As {@link #as}, for a parser that has its own limit on length. */
  <T> T asLong(Function<String, T> parser) {
    return parsed(
        longText(),
        text -> {
          try {
            return parser.apply(text);
          } catch (IllegalArgumentException e) {
            // Such a parser quotes single words, which may be parts of a variable's value.
            throw expansion == null || !expansion.hasOutsideText()
                ? e
                : new IllegalArgumentException(
                    String.valueOf(e.getMessage()).replaceAll("(?s)'.*'", "'...'"), e);
          }
        });
  }

  private <T> T parsed(String text, Function<String, T> parser) {
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw error(key + " " + Printable.quoted(text) + ": " + e.getMessage());
    }
  }

  int wholeNumber(int lowest, int highest) {
    return as(text -> UnitParser.wholeNumber(text, lowest, highest));
  }

  /** A time within two bounds, which are spelled as in a file. */
  long nanos(String least, String most) {
    return as(text -> UnitParser.nanosBetween(text, least, most));
  }

  /** The constant that is named by one of the given words. */
  <E extends Enum<E>> E constant(Class<E> type, String... words) {
    return Enum.valueOf(type, word(words).replace('-', '_').toUpperCase(Locale.ROOT));
  }

  /** One of the given words, in any spelling. */
  String word(String... choices) {
    String text = text();
    for (String choice : choices) {
      if (Spelling.fold(choice).equals(Spelling.fold(text))) {
        return choice;
      }
    }
    throw error(
        "unknown "
            + key
            + " "
            + Printable.quoted(text)
            + "; "
            + Spelling.advice(text, Arrays.asList(choices)));
  }

  /** The entries of a list, which may have none. A single value is a list of one. */
  List<YamlValue> items() {
    requirePresent();
    if (node.kind != YamlNode.Kind.LIST) {
      return Collections.singletonList(this);
    }
    List<YamlValue> items = new ArrayList<>();
    for (YamlNode item : node.children) {
      items.add(new YamlValue(file, key, item, item.line, depth + 1));
    }
    return Collections.unmodifiableList(items);
  }

  /** Reads each entry of a list that must have some. */
  <T> List<T> each(Function<YamlValue, T> reader) {
    List<T> all = items().stream().map(reader).collect(Collectors.toList());
    if (all.isEmpty()) {
      throw error(Printable.quoted(key) + " has an empty list; give it a value or remove it");
    }
    return all;
  }

  /** The entries of a mapping whose keys are the author's own names. */
  Collection<YamlValue> namedEntries() {
    return entries(UnaryOperator.identity()).values();
  }

  /** The entries of a mapping, by their keys as folded, with merge keys applied. */
  Map<String, YamlValue> entries(UnaryOperator<String> fold) {
    requirePresent();
    if (!isMapping()) {
      String found = node.isScalar() ? Printable.quoted(longText()) : "a list";
      String hint = found.contains(":") ? "; put a plain space after the colon" : "";
      throw error(
          "expected 'key: value' pairs in "
              + (depth == 0 ? key : Printable.quoted(key))
              + " but found "
              + found
              + hint);
    }
    Map<String, YamlValue> entries = new LinkedHashMap<>();
    List<YamlValue> merged = new ArrayList<>();
    for (int i = 0; i < node.children.size(); i += 2) {
      YamlNode keyNode = node.children.get(i);
      String name = keyNode.text;
      if (!keyNode.isScalar()) {
        throw file.error(keyNode.line, "a key must be plain text");
      }
      if (name.length() > MAX_LENGTH) {
        throw file.error(keyNode.line, "a key has at most " + MAX_LENGTH + " characters");
      }
      YamlValue value =
          new YamlValue(file, name, node.children.get(i + 1), keyNode.line, depth + 1);
      if (keyNode.startsWithNoBreakSpace) {
        throw value.error("the line is indented with no-break spaces; use plain ones");
      }
      if (keyNode.kind == YamlNode.Kind.MERGE) {
        merged.addAll(value.items());
        continue;
      }
      YamlValue earlier = entries.put(fold.apply(name), value);
      if (earlier != null) {
        throw value.error(
            Printable.quoted(name)
                + " is repeated (first on line "
                + earlier.line
                + "); keep one, or give one key a list");
      }
    }
    merged.forEach(defaults -> defaults.entries(fold).forEach(entries::putIfAbsent));
    return entries;
  }

  private void requirePresent() {
    if (isEmpty()) {
      throw error(
          Printable.quoted(key)
              + " has no value; give it one or remove it (a value of > or # needs quotes)");
    }
  }
}
