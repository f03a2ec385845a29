package sluice.enforcement.meter;

import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** The volumes of the busiest subjects of one kind. Not thread-safe. */
final class Census<K> {
  /** At twice this many, the quieter half is forgotten. */
  static final int KEPT = 1000;

  private final Map<List<?>, Volume<K>> volumes = new HashMap<>();
  private final Function<K, Object> keyOf;

  Census(Function<K, Object> keyOf) {
    this.keyOf = keyOf;
  }

  Volume<K> of(Side side, K subject) {
    List<?> key = Arrays.asList(side, keyOf.apply(subject));
    if (volumes.size() >= 2 * KEPT && !volumes.containsKey(key)) {
      volumes.values().retainAll(busiestFirst().limit(KEPT).collect(Collectors.toSet()));
    }
    return volumes.computeIfAbsent(key, unused -> new Volume<>(side, subject));
  }

  void clear() {
    volumes.clear();
  }

  /** Copies, busiest first. */
  List<Volume<K>> read() {
    return busiestFirst().map(Volume::copy).collect(Collectors.toList());
  }

  private Stream<Volume<K>> busiestFirst() {
    return volumes.values().stream()
        .sorted(Comparator.comparingLong(volume -> -volume.sent - volume.delivered));
  }
}
