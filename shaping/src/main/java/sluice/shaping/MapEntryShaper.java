package sluice.shaping;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.shaping.spi.Payload;
import sluice.shaping.spi.Shaper;

/** Applies a shaper to one entry of a map message, as if that entry were the whole body. */
public final class MapEntryShaper implements Shaper {
  private final String entry;
  private final Shaper shaper;

  public MapEntryShaper(String entry, Shaper shaper) {
    this.entry = entry;
    this.shaper = shaper;
  }

  @Override
  public Payload shape(Payload payload) throws Exception {
    Object body = payload.body();
    Object value = body instanceof Map ? ((Map<?, ?>) body).get(entry) : null;
    if (body == null || !(value instanceof String || value instanceof byte[])) {
      throw new IOException("it is not a map with text or bytes under '" + entry + "'");
    }
    Payload before = payload.withBody(value);
    Payload after = shaper.shape(before);
    if (after == before) {
      return payload;
    }
    Map<Object, @Nullable Object> entries = new LinkedHashMap<>((Map<?, ?>) body);
    entries.put(entry, after.body());
    return after.withBody(entries);
  }

  /** Whether the body is a map with nothing under that name. */
  static boolean lacks(Payload payload, String entry) {
    Object body = payload.body();
    if (!(body instanceof Map)) {
      return false;
    }
    Object value = ((Map<?, ?>) body).get(entry);
    return value == null || StripShapers.isEmpty(value);
  }
}
