package sluice.enforcement.shadow;

/**
 * Remembers the latest simulated message for each key of an observed {@code replace} rule: its
 * number, and when it left. A full table forgets keys, which only lowers a count. Not thread-safe.
 */
final class ShadowReplaceKeys {
  static final long NO_KEY = 0;

  /** The number of one that never waited in the ring. */
  static final long NO_NUMBER = -1;

  private static final int MOST_SLOTS = 8192;
  private static final int PROBES = 8;

  private long[] keys = new long[PROBES];
  private long[] numbers = new long[PROBES];
  private long[] leftNanos = new long[PROBES];

  /** Its slot, or -1. */
  int find(long key) {
    for (int probe = 0; probe < PROBES; probe++) {
      if (keys[slot(key, probe)] == key) {
        return slot(key, probe);
      }
    }
    return -1;
  }

  long number(int slot) {
    return numbers[slot];
  }

  long leftNanos(int slot) {
    return leftNanos[slot];
  }

  /**
   * Records a key's latest shadow.
   *
   * @param staleBeforeNanos entries that left by this time may be overwritten
   */
  void put(long key, long number, long left, long staleBeforeNanos) {
    int at = find(key);
    for (int probe = 0; at < 0 && probe < PROBES; probe++) {
      int slot = slot(key, probe);
      if (keys[slot] == NO_KEY
          || (numbers[slot] == NO_NUMBER && leftNanos[slot] - staleBeforeNanos <= 0)) {
        at = slot;
      }
    }
    if (at < 0 && keys.length < MOST_SLOTS) {
      grow(staleBeforeNanos);
      put(key, number, left, staleBeforeNanos);
      return;
    }
    at = at < 0 ? slot(key, 0) : at;
    keys[at] = key;
    numbers[at] = number;
    leftNanos[at] = left;
  }

  private void grow(long staleBeforeNanos) {
    long[] oldKeys = keys;
    long[] oldNumbers = numbers;
    long[] oldLeft = leftNanos;
    keys = new long[2 * oldKeys.length];
    numbers = new long[keys.length];
    leftNanos = new long[keys.length];
    for (int i = 0; i < oldKeys.length; i++) {
      if (oldKeys[i] != NO_KEY) {
        put(oldKeys[i], oldNumbers[i], oldLeft[i], staleBeforeNanos);
      }
    }
  }

  private int slot(long key, int probe) {
    return ((int) ((key * 0x9E3779B97F4A7C15L) >>> 40) + probe) & (keys.length - 1);
  }
}
