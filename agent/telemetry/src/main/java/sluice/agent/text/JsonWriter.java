package sluice.agent.text;

import java.math.BigDecimal;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes one JSON object, in ASCII so that no terminal's encoding can spoil it, and with no {@code
 * <}, so that it can stand in a page.
 */
public final class JsonWriter {
  private final StringJoiner members = new StringJoiner(", ", "{", "}");

  /** Adds a member. The value may be null, a string, number, boolean, list or another object. */
  public JsonWriter put(String name, @Nullable Object value) {
    members.add(quote(name) + ": " + write(value));
    return this;
  }

  @Override
  public String toString() {
    return members.toString();
  }

  private static String write(@Nullable Object value) {
    if (value instanceof List) {
      return ((List<?>) value)
          .stream().map(JsonWriter::write).collect(Collectors.joining(", ", "[", "]"));
    }
    if (value instanceof Double) {
      return BigDecimal.valueOf((Double) value).stripTrailingZeros().toPlainString();
    }
    return value instanceof String ? quote((String) value) : String.valueOf(value);
  }

  /** Quotes text as a JSON string, which is a valid YAML string too. */
  public static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      if (c < ' ' || c > '~' || c == '<') {
        quoted.append(String.format(Locale.ROOT, "\\u%04x", (int) c));
      } else {
        quoted.append(c == '"' || c == '\\' ? "\\" : "").append(c);
      }
    }
    return quoted.append('"').toString();
  }
}
