package sluice.shaping;

import java.util.Collection;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.shaping.spi.Shaper;

/** Shapers that remove a message's whole body, or named properties. */
public final class StripShapers {
  private StripShapers() {}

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

  static boolean isEmpty(@Nullable Object body) {
    return body == null
        || body.equals("")
        || (body instanceof byte[] && ((byte[]) body).length == 0)
        || (body instanceof Map && ((Map<?, ?>) body).isEmpty());
  }

  public static Shaper properties(Collection<String> names) {
    return payload -> {
      Map<String, Object> rest = new LinkedHashMap<>(payload.properties());
      return rest.keySet().removeAll(names) ? payload.withProperties(rest) : payload;
    };
  }
}
