package sluice.spi.ingress;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * A small cache of values for the destinations that one producer sends to, so that switching
 * between them allocates nothing. It is emptied when full. Not thread-safe.
 */
public final class RecentDestinations<K, V> {
  private static final int REMEMBERED = 256;

  private final Map<K, V> known = new HashMap<>(0);

  public @Nullable V get(K key) {
    return known.get(key);
  }

  public V put(K key, V value) {
    if (known.size() == REMEMBERED) {
      known.clear();
    }
    known.put(key, value);
    return value;
  }

  public V of(K key, Function<K, V> maker) {
    V value = get(key);
    return value != null ? value : put(key, maker.apply(key));
  }
}
