package sluice.agent.telemetry.diagnosis.recording;

import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Bounds the entries of all of a recording's maps together, and so its memory. */
final class Allowance {
  /** A few megabytes. */
  private int left = 30_000;

  private boolean wasShort;

  /** The key's value, which is made if there is room in the map and in all; else null. */
  <K, V> @Nullable V entryOf(Map<K, V> map, K key, int mostInMap, Supplier<V> fresh) {
    V value = map.get(key);
    if (value == null && map.size() < mostInMap) {
      wasShort |= left == 0;
      if (left > 0) {
        left--;
        value = fresh.get();
        map.put(key, value);
      }
    }
    return value;
  }

  /** The same, for a map without a limit of its own. */
  <K, V> @Nullable V entryOf(Map<K, V> map, K key, Supplier<V> fresh) {
    return entryOf(map, key, Integer.MAX_VALUE, fresh);
  }

  boolean wasShort() {
    return wasShort;
  }
}
