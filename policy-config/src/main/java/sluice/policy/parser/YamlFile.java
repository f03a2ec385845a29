package sluice.policy.parser;

import java.io.BufferedReader;
import java.io.StringReader;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.yaml.snakeyaml.LoaderOptions;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.error.MarkedYAMLException;
import org.yaml.snakeyaml.error.YAMLException;
import org.yaml.snakeyaml.parser.ParserImpl;
import org.yaml.snakeyaml.reader.ReaderException;
import org.yaml.snakeyaml.reader.StreamReader;
import sluice.policy.model.SourceLocation;

/**
 * Parses the text of one YAML file into a tree of values, and rewords YAML's errors for the person
 * who typed the file.
 */
final class YamlFile {
  static final int MAX_NESTING = 32;
  static final String UNDEFINED_ALIAS =
      "a value that starts with * is an alias, and this one is not defined; put a pattern in quotes, as in \"*.alerts\"";
  private static final int MAX_VALUES = 1_000_000;

  private static final String LOOK_LIKE_A_SPACE = "\u00A0\u2007\u2009\u202F";

  // Private-use characters that stand for a variable's braces while YAML is parsed.
  private static final char OPENING = '\uF8F0';
  private static final char CLOSING = '\uF8F1';

  /** Either of them, also as YAML escapes it. A file that has one keeps its braces. */
  private static final Pattern STAND_IN =
      Pattern.compile("(?i)[" + OPENING + CLOSING + "]|\\\\u(0000)?f8f[01]");

  final String name;

  /** Null for a file in which a dollar sign has no meaning. */
  final @Nullable Variables variables;

  private final boolean hidesBraces;
  private final String text;
  private final ParseMemoryLimit memoryLimit;
  private int valuesVisited;

  YamlFile(String name, String text, ParseMemoryLimit memoryLimit) {
    this(name, text, memoryLimit, null);
  }

  YamlFile(String name, String text, ParseMemoryLimit memoryLimit, @Nullable Variables variables) {
    this.memoryLimit = memoryLimit;
    this.name = name;
    this.variables = variables;
    this.hidesBraces =
        variables != null && text.contains(Variables.START) && !STAND_IN.matcher(text).find();
    this.text = withPlainSpaces(hidesBraces ? withoutBraces(text) : text);
  }

  /**
   * Hides the braces of variables, so that one needs no quotes inside a list or mapping on one
   * line.
   */
  private static String withoutBraces(String text) {
    char[] chars = text.toCharArray();
    for (Matcher variable = Variables.REFERENCE.matcher(text); variable.find(); ) {
      chars[variable.start() + 1] = OPENING;
      chars[variable.end() - 1] = CLOSING;
    }
    return new String(chars);
  }

  /** A key or value as it was written. */
  String withBraces(String parsed) {
    return hidesBraces ? parsed.replace(OPENING, '{').replace(CLOSING, '}') : parsed;
  }

  /**
   * Text from a web page or a word processor has no-break and other spaces, which YAML takes for
   * letters. No-break spaces in the indentation stay, and are refused by name.
   */
  private static String withPlainSpaces(String text) {
    char[] chars = text.toCharArray();
    boolean indenting = true;
    for (int i = 0; i < chars.length; i++) {
      if (Character.getType(chars[i]) != Character.SPACE_SEPARATOR) {
        indenting = chars[i] == '\n';
      } else if (!indenting && LOOK_LIKE_A_SPACE.indexOf(chars[i]) >= 0) {
        chars[i] = ' ';
      }
    }
    return new String(chars);
  }

  YamlValue root() {
    StreamReader reader = new StreamReader(text);
    try {
      YamlTreeBuilder builder =
          new YamlTreeBuilder(this, new ParserImpl(reader, new LoaderOptions()));
      YamlValue root = null;
      for (YamlNode document; (document = builder.next()) != null; ) {
        YamlValue value = new YamlValue(this, "the file", document, document.line, 0);
        if (root != null && !value.isEmpty()) {
          throw value.error("a second YAML document starts here; remove the --- line above it");
        }
        root = value.isEmpty() ? root : value;
      }
      if (root == null) {
        throw error(1, "the file is empty; to pass everything, write 'mode: off'");
      }
      return root;
    } catch (MarkedYAMLException e) {
      throw explained(e);
    } catch (ReaderException e) {
      int line =
          1
              + (int)
                  text.substring(0, Math.max(0, text.indexOf(e.getCodePoint())))
                      .chars()
                      .filter(c -> c == '\n')
                      .count();
      throw error(
          line,
          String.format(Locale.ROOT, "remove the control character U+%04X", e.getCodePoint()));
    } catch (YAMLException | IllegalArgumentException | IndexOutOfBoundsException e) {
      // The parser lets the last two out for some malformed escapes.
      throw error(reader.getLine() + 1, String.valueOf(e.getMessage()));
    }
  }

  /** Aliases can make a small file expand without end, so each visit counts. */
  void visit(int line, int depth) {
    if (depth > MAX_NESTING || ++valuesVisited > MAX_VALUES) {
      throw error(
          line,
          "aliases expand to more than " + MAX_NESTING + " levels or " + MAX_VALUES + " values");
    }
  }

  PolicyException error(int line, String reason) {
    return new PolicyException(new SourceLocation(name, line), reason);
  }

  void charge(long heapBytes, int line) {
    memoryLimit.add(heapBytes, name, line);
  }

  void chargeFile(FileContent content, int line) {
    memoryLimit.addFile(content, new SourceLocation(name, line));
  }

  private PolicyException explained(MarkedYAMLException e) {
    String problem = String.valueOf(e.getProblem());
    String context = String.valueOf(e.getContext());
    // For something left open, the place where it began is the one to mend.
    boolean leftOpen =
        context.contains("quoted scalar")
            || context.contains("simple key")
            || context.contains("while parsing a flow");
    Mark mark =
        (leftOpen && e.getContextMark() != null) || e.getProblemMark() == null
            ? e.getContextMark()
            : e.getProblemMark();
    int line = mark == null ? 1 : mark.getLine() + 1;
    return error(line, "not valid YAML: " + advice(problem, context, textOf(line)));
  }

  private String textOf(int line) {
    return new BufferedReader(new StringReader(text))
        .lines()
        .skip(line - 1L)
        .findFirst()
        .orElse("");
  }

  private static String advice(String problem, String context, String line) {
    if (context.contains("alias")) {
      return UNDEFINED_ALIAS;
    }
    if (problem.contains("TAB") || line.matches(" *\t.*")) {
      return "a tab is not allowed here; use spaces";
    }
    if (line.matches(" *\u00A0.*")) {
      return "the line is indented with no-break spaces; use plain ones";
    }
    if (problem.contains("'>'") || context.contains("block scalar")) {
      return "put a value that starts with > in quotes";
    }
    if (context.contains("quoted scalar")) {
      return problem.contains("escape")
          ? "a backslash has a meaning inside double quotes; use single quotes"
          : "the quote is never closed";
    }
    if (context.contains("simple key")) {
      return "expected 'key: value', with a space after the colon";
    }
    if (context.contains("while parsing a flow")) {
      return problem + "; close each { and [, and put values that hold , [ ] { } or # in quotes";
    }
    return problem
        + "; check the indentation and the space after each colon, and quote a value that holds ':"
        + " '";
  }
}
