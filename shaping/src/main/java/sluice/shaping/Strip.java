package sluice.shaping;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import sluice.shaping.spi.Shaper;

/** Shapers that only take away. */
public final class Strip {
  private Strip() {}

  /** Leaves an empty body of the same kind, so that a consumer's cast still works. */
  public static Shaper body() {
    return payload -> {
      Object body = payload.body();
      return body == null
          ? payload
          : payload.withBody(
              body instanceof String
                  ? ""
                  : body instanceof Map ? Collections.emptyMap() : new byte[0]);
    };
  }

  public static Shaper properties(Collection<String> names) {
    return payload -> {
      Map<String, Object> rest = new LinkedHashMap<>(payload.properties());
      return rest.keySet().removeAll(names) ? payload.withProperties(rest) : payload;
    };
  }
}
