package sluice.agent.telemetry.diagnosis.recording;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** Counts how often each key has each value, in one set of messages. */
final class KeyCounts {
  /** The value of a key that a message lacks. */
  static final Object ABSENT = new Object();

  private static final int MOST_KEYS = 48;
  private static final int MOST_VALUES = 32;

  private final Map<MessageKey, Map<Object, Long>> byValue = new HashMap<>();
  private final Map<MessageKey, Long> present = new HashMap<>();
  private final Allowance entries;
  private long messages;

  KeyCounts(Allowance entries) {
    this.entries = entries;
  }

  /** Counts a message that stands for that many. */
  void add(Map<MessageKey, Object> message, int weight) {
    messages += weight;
    message.forEach(
        (key, value) -> {
          Map<Object, Long> values = entries.entryOf(byValue, key, MOST_KEYS, HashMap::new);
          if (values != null) {
            present.merge(key, (long) weight, Long::sum);
            Long before = entries.entryOf(values, value, MOST_VALUES, () -> 0L);
            if (before != null) {
              values.put(value, before + weight);
            }
          }
        });
  }

  long messages() {
    return messages;
  }

  Set<MessageKey> keys() {
    return byValue.keySet();
  }

  /** The first values that the key had, and {@link #ABSENT}, each with its messages. */
  Map<Object, Long> valuesOf(MessageKey key) {
    Map<Object, Long> values = new HashMap<>(byValue.getOrDefault(key, Collections.emptyMap()));
    long absent = messages - present.getOrDefault(key, 0L);
    if (absent > 0) {
      values.put(ABSENT, absent);
    }
    return values;
  }

  /** The messages in which the key has any other value than that. */
  long besides(MessageKey key, Object value) {
    return messages - valuesOf(key).getOrDefault(value, 0L);
  }
}
