package sluice.enforcement.shadow;

import static java.util.Objects.requireNonNull;

import org.jspecify.annotations.Nullable;

/**
 * A ring buffer of the simulated messages (shadows) in one queue, oldest first, with no object for
 * each. Not thread-safe.
 */
final class ShadowRingBuffer {
  private static final int SMALLEST = 8;
  private static final int ARRIVED = 0;
  private static final int BYTES = 1;
  private static final int KEY = 2;
  private static final int FIELDS = 3;

  private @Nullable ShadowTrafficClass[] classes = new ShadowTrafficClass[SMALLEST];
  private long[] fields = new long[SMALLEST * FIELDS];

  /** Shadows are numbered as they come. */
  private long head;

  private long tail;
  private long bytes;

  int size() {
    return (int) (tail - head);
  }

  long bytes() {
    return bytes;
  }

  long headNumber() {
    return head;
  }

  ShadowTrafficClass headClass() {
    return requireNonNull(classes[slot(head)]);
  }

  long headArrivedNanos() {
    return fields[slot(head) * FIELDS + ARRIVED];
  }

  long headBytes() {
    return fields[slot(head) * FIELDS + BYTES];
  }

  long headKey() {
    return fields[slot(head) * FIELDS + KEY];
  }

  /** Returns its number. */
  long add(ShadowTrafficClass shadowClass, long arrivedNanos, long size, long key) {
    if (size() == classes.length) {
      resize(2 * classes.length);
    }
    int at = slot(tail);
    classes[at] = shadowClass;
    fields[at * FIELDS + ARRIVED] = arrivedNanos;
    fields[at * FIELDS + BYTES] = size;
    fields[at * FIELDS + KEY] = key;
    bytes += size;
    return tail++;
  }

  /** A newer message takes that shadow's place. */
  void renew(long number, long arrivedNanos) {
    fields[slot(number) * FIELDS + ARRIVED] = arrivedNanos;
  }

  void remove() {
    bytes -= headBytes();
    classes[slot(head++)] = null;
    if (classes.length > 32 * SMALLEST && size() < classes.length / 4) {
      resize(classes.length / 2);
    }
  }

  private void resize(int length) {
    @Nullable ShadowTrafficClass[] nextClasses = new ShadowTrafficClass[length];
    long[] nextFields = new long[length * FIELDS];
    for (long number = head; number < tail; number++) {
      int to = (int) (number & (length - 1));
      nextClasses[to] = classes[slot(number)];
      System.arraycopy(fields, slot(number) * FIELDS, nextFields, to * FIELDS, FIELDS);
    }
    classes = nextClasses;
    fields = nextFields;
  }

  private int slot(long number) {
    return (int) (number & (classes.length - 1));
  }
}
