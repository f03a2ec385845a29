package sluice.policy.read;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import org.yaml.snakeyaml.nodes.MappingNode;
import org.yaml.snakeyaml.nodes.Node;
import org.yaml.snakeyaml.nodes.NodeTuple;
import org.yaml.snakeyaml.nodes.ScalarNode;
import org.yaml.snakeyaml.nodes.SequenceNode;
import org.yaml.snakeyaml.nodes.Tag;
import sluice.policy.model.Place;
import sluice.policy.text.Printable;
import sluice.policy.text.Spelling;

/** One value of a policy file, which knows its key and line. Every accessor checks the shape. */
final class Value {
  final String key;
  private final YamlFile file;
  private final Node node;
  private final int line;
  private final int depth;

  Value(YamlFile file, String key, Node node, int line, int depth) {
    file.visit(line, depth);
    this.file = file;
    this.key = key;
    this.node = node;
    this.line = line;
    this.depth = depth;
  }

  Place place() {
    return new Place(file.name, line);
  }

  PolicyException error(String reason) {
    return file.error(line, reason);
  }

  boolean isEmpty() {
    return node instanceof ScalarNode
        && (node.getTag().equals(Tag.NULL) || spaced((ScalarNode) node).isEmpty());
  }

  boolean isMapping() {
    return node instanceof MappingNode;
  }

  /** A single value, without the space around it. */
  String text() {
    requirePresent();
    if (!(node instanceof ScalarNode)) {
      throw error(Printable.quoted(key) + " takes a single value");
    }
    if (!node.getTag().getValue().startsWith(Tag.PREFIX)) {
      throw error("YAML reads a leading ! as a tag; to exclude something, use 'not'");
    }
    String text = spaced((ScalarNode) node);
    if (text.indexOf('\uFFFD') >= 0) {
      throw error(
          "the value of " + Printable.quoted(key) + " is not valid UTF-8; save the file as UTF-8");
    }
    return text;
  }

  /** The text as a parser reads it. What the parser refuses becomes an error at this line. */
  <T> T as(Function<String, T> parser) {
    String text = text();
    try {
      return parser.apply(text);
    } catch (IllegalArgumentException e) {
      throw error(key + " " + Printable.quoted(text) + ": " + e.getMessage());
    }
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
  List<Value> items() {
    requirePresent();
    if (!(node instanceof SequenceNode)) {
      return Collections.singletonList(this);
    }
    List<Value> items = new ArrayList<>();
    for (Node item : ((SequenceNode) node).getValue()) {
      items.add(new Value(file, key, item, YamlFile.lineOf(item), depth + 1));
    }
    return Collections.unmodifiableList(items);
  }

  /** Reads each entry of a list that must have some. */
  <T> List<T> each(Function<Value, T> reader) {
    List<T> all = items().stream().map(reader).collect(Collectors.toList());
    if (all.isEmpty()) {
      throw error(Printable.quoted(key) + " has an empty list; give it a value or remove it");
    }
    return all;
  }

  /** The entries of a mapping whose keys are the author's own names. */
  Collection<Value> namedEntries() {
    return entries(UnaryOperator.identity()).values();
  }

  /** The entries of a mapping, by their keys as folded, with merge keys applied. */
  Map<String, Value> entries(UnaryOperator<String> fold) {
    requirePresent();
    if (!isMapping()) {
      String found = node instanceof ScalarNode ? Printable.quoted(text()) : "a list";
      String hint = found.contains(":") ? "; put a plain space after the colon" : "";
      throw error(
          "expected 'key: value' pairs in "
              + (depth == 0 ? key : Printable.quoted(key))
              + " but found "
              + found
              + hint);
    }
    Map<String, Value> entries = new LinkedHashMap<>();
    List<Value> merged = new ArrayList<>();
    for (NodeTuple pair : ((MappingNode) node).getValue()) {
      int keyLine = YamlFile.lineOf(pair.getKeyNode());
      if (!(pair.getKeyNode() instanceof ScalarNode)) {
        throw file.error(keyLine, "a key must be plain text");
      }
      String name = spaced((ScalarNode) pair.getKeyNode());
      Value value = new Value(file, name, pair.getValueNode(), keyLine, depth + 1);
      if (((ScalarNode) pair.getKeyNode()).getValue().startsWith("\u00A0")) {
        throw value.error("the line is indented with no-break spaces; use plain ones");
      }
      if (pair.getKeyNode().getTag().equals(Tag.MERGE)) {
        merged.addAll(value.items());
        continue;
      }
      Value earlier = entries.put(fold.apply(name), value);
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

  /** Text pasted from a page or a word processor brings other kinds of space. */
  private static String spaced(ScalarNode scalar) {
    return scalar
        .getValue()
        .replace('\u00A0', ' ')
        .replace('\u202F', ' ')
        .replace('\u2009', ' ')
        .trim();
  }
}
