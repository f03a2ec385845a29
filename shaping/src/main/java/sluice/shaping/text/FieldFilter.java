package sluice.shaping.text;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.util.JsonRecyclerPools;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.io.StringWriter;
import java.nio.ByteBuffer;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.shaping.spi.Payload;
import sluice.shaping.spi.Shaper;

/**
 * Keeps or drops named fields of a JSON document, or entries of a map. A path such as {@code
 * position.lat} passes through arrays, and also fits a key that has the dot in its name.
 */
public final class FieldFilter implements Shaper {
  private static final int DEEPEST = 100;
  private static final JsonFactory JSON =
      JsonFactory.builder()
          .streamReadConstraints(StreamReadConstraints.builder().maxNestingDepth(DEEPEST).build())
          .disable(JsonFactory.Feature.CANONICALIZE_FIELD_NAMES)
          .recyclerPool(JsonRecyclerPools.nonRecyclingPool())
          .build();

  private final boolean keeps;
  private final Set<String> paths;
  private final Step root = new Step();

  public FieldFilter(boolean keeps, Collection<String> paths) {
    this.keeps = keeps;
    this.paths = new HashSet<>(paths);
    for (String path : paths) {
      Step step = root;
      for (String name : path.split("\\.", -1)) {
        step = step.next.computeIfAbsent(name, key -> new Step());
      }
      step.named = true;
    }
  }

  @Override
  public Payload shape(Payload payload) throws IOException {
    Object body = payload.body();
    if (body instanceof Map) {
      Map<?, ?> rest = new LinkedHashMap<>((Map<?, ?>) body);
      return (keeps ? rest.keySet().retainAll(paths) : rest.keySet().removeAll(paths))
          ? payload.withBody(rest)
          : payload;
    }
    if (body == null) {
      throw new IOException("it has no body");
    }
    // Decodes strictly, since a replaced byte would be a silent change.
    String text =
        body instanceof String
            ? (String) body
            : UTF_8.newDecoder().decode(ByteBuffer.wrap((byte[]) body)).toString();
    StringWriter shaped = new StringWriter();
    try (JsonParser in = JSON.createParser(text.startsWith("\uFEFF") ? text.substring(1) : text);
        JsonGenerator out = JSON.createGenerator(shaped)) {
      JsonToken first = in.nextToken();
      if (first == null || !first.isStructStart()) {
        throw new IOException("it is not a JSON object or array");
      }
      boolean removed = copy(in, out, root);
      if (in.nextToken() != null) {
        throw new IOException("it holds more than one JSON document");
      }
      if (!removed) {
        return payload;
      }
    } catch (JsonProcessingException broken) {
      // The parser's own error message would quote the document.
      throw new IOException(
          broken instanceof StreamConstraintsException
              ? "its JSON is nested over "
                  + DEEPEST
                  + " deep, or has a name or number that is too long"
              : "it is not valid JSON",
          broken);
    }
    return payload.withBody(
        body instanceof String ? shaped.toString() : shaped.toString().getBytes(UTF_8));
  }

  /**
   * Copies the value at the parser, all of it if the step is null. Returns whether anything was
   * left out.
   */
  private boolean copy(JsonParser in, JsonGenerator out, @Nullable Step step) throws IOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException();
    }
    JsonToken token = in.currentToken();
    if (token.isNumeric()) {
      out.writeNumber(in.getText()); // As written, so that no digit changes.
      return false;
    }
    out.copyCurrentEvent(in);
    if (!token.isStructStart()) {
      return false;
    }
    boolean removed = false;
    while (!in.nextToken().isStructEnd()) {
      if (token == JsonToken.START_OBJECT) {
        removed |= copyField(in, out, step);
      } else {
        removed |= leavesOut(in, step) || copy(in, out, step);
      }
    }
    out.copyCurrentEvent(in);
    return removed;
  }

  private boolean copyField(JsonParser in, JsonGenerator out, @Nullable Step parent)
      throws IOException {
    String name = in.currentName();
    in.nextToken();
    Step step = parent == null ? null : stepAfter(parent, name);
    if (parent != null && (step == null ? keeps : leavesOut(in, step))) {
      in.skipChildren();
      return true;
    }
    out.writeFieldName(name);
    return copy(in, out, step == null || step.named ? null : step);
  }

  /**
   * Whether the value at the parser goes, where a path has led to it. A plain value in place of an
   * object that a path goes on into is not what {@code keep} names.
   */
  private boolean leavesOut(JsonParser in, @Nullable Step step) {
    if (step == null || step.named) {
      return step != null && !keeps;
    }
    return keeps && in.currentToken().isScalarValue() && in.currentToken() != JsonToken.VALUE_NULL;
  }

  /**
   * The step that a key leads to; null if no path goes that way. In doubt a key goes: {@code a.b}
   * is dropped with {@code a}, and not kept with it.
   */
  private @Nullable Step stepAfter(Step parent, String key) {
    Step step = parent;
    for (String name : key.split("\\.", -1)) {
      step = step.next.get(name);
      if (step == null || (step.named && !keeps)) {
        break;
      }
    }
    return step;
  }

  private static final class Step {
    final Map<String, Step> next = new HashMap<>();
    boolean named;
  }
}
