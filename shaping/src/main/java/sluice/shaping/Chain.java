package sluice.shaping;

import java.io.IOException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.shaping.spi.Payload;
import sluice.shaping.spi.Shaper;

/** Shapers applied in order: all of them or none, and to one message only once. */
public final class Chain implements Shaper {
  /** Lists the chains that have shaped a message, as in {@code centre+small;slim}. */
  public static final String MARK = "SluiceShaped";

  /** The longest body that is shaped, in bytes. */
  private static final int MOST_BYTES = 16_000_000;

  /**
   * What the provider compresses afterwards. Classic 6 clients do not undo it in {@code
   * getBody(byte[].class)}, so their bytes are set apart.
   */
  public enum Packs {
    NOTHING,
    ALL_BUT_OPENWIRE_BYTES,
    ALL
  }

  private final Packs packs;

  private final String name;
  private final List<Shaper> shapers;

  public Chain(List<String> names, List<Shaper> shapers, Packs packs) {
    this.packs = packs;
    this.name = String.join("+", names);
    this.shapers = new ArrayList<>(shapers);
  }

  public static void checkLength(long bodyBytes) throws IOException {
    if (bodyBytes > MOST_BYTES) {
      throw new IOException("its body is longer than 16 MB");
    }
  }

  public boolean packs(boolean openWireBytes) {
    return packs == Packs.ALL || (packs != Packs.NOTHING && !openWireBytes);
  }

  /** Whether it has to read the payload, rather than only pack it or leave it alone. */
  public boolean rewrites() {
    return !shapers.isEmpty();
  }

  /** Whether it has anything to do with a message that has this {@link #MARK}. */
  public boolean appliesTo(@Nullable Object mark) {
    return (packs(false) || rewrites()) && !hasShaped(mark);
  }

  private boolean hasShaped(@Nullable Object mark) {
    return mark != null && (";" + mark + ";").contains(";" + name + ";");
  }

  @Override
  public Payload shape(Payload original) throws Exception {
    Object mark = original.properties().get(MARK);
    if (hasShaped(mark)) {
      return original;
    }
    Payload payload = original;
    for (Shaper shaper : shapers) {
      payload = Objects.requireNonNull(shaper.shape(payload), "a shaper returned null");
    }
    return payload == original ? original : withMark(payload, mark);
  }

  /** What {@link #shape} made of the original, with the mark even if it is only to be packed. */
  public Payload marked(Payload original, Payload shaped) {
    return shaped != original ? shaped : withMark(original, original.properties().get(MARK));
  }

  private Payload withMark(Payload payload, @Nullable Object mark) {
    Map<String, Object> properties = new LinkedHashMap<>(payload.properties());
    properties.put(MARK, mark == null ? name : mark + ";" + name);
    return payload.withProperties(properties);
  }
}
