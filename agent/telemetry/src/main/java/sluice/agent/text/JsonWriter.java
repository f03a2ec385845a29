package sluice.agent.text;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import java.io.IOException;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigDecimal;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Writes one JSON object, in ASCII so that no terminal's encoding can spoil it, and with no {@code
 * <}, so that it can stand in a page.
 */
public final class JsonWriter {
  private static final JsonFactory ASCII =
      new JsonFactoryBuilder()
          .enable(JsonWriteFeature.ESCAPE_NON_ASCII)
          .disable(JsonWriteFeature.WRITE_HEX_UPPER_CASE)
          .build();

  private final StringJoiner members = new StringJoiner(", ", "{", "}");

  /** Adds a member. The value may be null, a string, number, boolean, list or another object. */
  public JsonWriter put(String name, @Nullable Object value) {
    members.add(quote(name) + ": " + write(value));
    return this;
  }

  /** Adds a list, with the value that the function makes of each item. */
  public <T> JsonWriter putEach(String name, List<T> items, Function<T, Object> value) {
    return put(name, items.stream().map(value).collect(Collectors.toList()));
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
    StringWriter quoted = new StringWriter();
    try (JsonGenerator generator = ASCII.createGenerator(quoted)) {
      generator.writeString(text);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return quoted.toString().replace("<", "\\u003c").replace("\177", "\\u007f");
  }
}
