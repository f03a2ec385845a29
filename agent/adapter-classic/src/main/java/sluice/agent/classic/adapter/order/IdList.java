package sluice.agent.classic.adapter.order;

import java.util.Arrays;

/**
 * A first-in, first-out list of records of {@link #FIELDS} numbers. Each number is stored as its
 * difference from the one in the record before, in seven bits to a byte, so that a record of
 * counters takes about four bytes.
 */
final class IdList {
  static final int FIELDS = 4;

  private static final int MOST_RECORD_BYTES = FIELDS * 10;

  private static final int LEAST_FREED_BYTES = 256;

  private final long[] first = new long[FIELDS];
  private final long[] last = new long[FIELDS];

  /** The records after the first lie from {@link #start} to {@link #end}. */
  private byte[] bytes = new byte[0];

  private int start;
  private int end;
  private int size;

  int size() {
    return size;
  }

  /** A field of the first record. */
  long first(int field) {
    return first[field];
  }

  /** The bytes of its array. */
  int capacity() {
    return bytes.length;
  }

  /** The capacity that it needs for one more record. */
  int capacityForMore() {
    int used = end - start + MOST_RECORD_BYTES;
    return size == 0 || end + MOST_RECORD_BYTES <= bytes.length ? bytes.length : used + used / 4;
  }

  void add(long... record) {
    if (size == 0) {
      System.arraycopy(record, 0, first, 0, FIELDS);
    } else {
      if (end + MOST_RECORD_BYTES > bytes.length) {
        bytes = Arrays.copyOfRange(bytes, start, start + capacityForMore());
        end -= start;
        start = 0;
      }
      for (int field = 0; field < FIELDS; field++) {
        write(record[field] - last[field]);
      }
    }
    System.arraycopy(record, 0, last, 0, FIELDS);
    size++;
  }

  void removeFirst() {
    if (--size > 0) {
      for (int field = 0; field < FIELDS; field++) {
        first[field] += read();
      }
    }
    if (start > LEAST_FREED_BYTES && start > bytes.length / 2) {
      bytes = Arrays.copyOfRange(bytes, start, bytes.length);
      end -= start;
      start = 0;
    }
  }

  /** The sign goes in the lowest bit, so that a small negative number is short too. */
  private void write(long number) {
    long bits = (number << 1) ^ (number >> 63);
    for (; (bits & ~0x7fL) != 0; bits >>>= 7) {
      bytes[end++] = (byte) (bits | 0x80);
    }
    bytes[end++] = (byte) bits;
  }

  private long read() {
    long bits = 0;
    byte next;
    int shift = 0;
    do {
      next = bytes[start++];
      bits |= (next & 0x7fL) << shift;
      shift += 7;
    } while (next < 0);
    return (bits >>> 1) ^ -(bits & 1);
  }
}
