package sluice.shaping.spi;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * A message's body and properties. The body is a {@code byte[]}, a {@code String}, a map of names
 * to values, or null for a message without one. Nobody may change a payload, nor an array in it.
 */
public final class Payload {
  private final @Nullable Object body;
  private final Map<String, Object> properties;

  public Payload(@Nullable Object body, Map<String, Object> properties) {
    if (!(body == null
        || body instanceof byte[]
        || body instanceof String
        || body instanceof Map)) {
      throw new IllegalArgumentException(
          "a body is a byte[], a String or a Map, not a " + body.getClass().getName());
    }
    this.body =
        body instanceof Map
            ? Collections.unmodifiableMap(new LinkedHashMap<>((Map<?, ?>) body))
            : body;
    this.properties = Collections.unmodifiableMap(new LinkedHashMap<>(properties));
  }

  public @Nullable Object body() {
    return body;
  }

  public Map<String, Object> properties() {
    return properties;
  }

  public Payload withBody(@Nullable Object other) {
    return new Payload(other, properties);
  }

  public Payload withProperties(Map<String, Object> others) {
    return new Payload(body, others);
  }
}
