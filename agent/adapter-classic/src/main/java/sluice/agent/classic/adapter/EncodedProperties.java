package sluice.agent.classic.adapter;

import static java.nio.charset.StandardCharsets.US_ASCII;

import org.apache.activemq.util.ByteSequence;
import org.apache.activemq.util.MarshallingSupport;
import org.jspecify.annotations.Nullable;

/**
 * Reads one property from a message's encoded properties, without decoding the rest. The broker
 * would decode them all into a map, which then stays with the message for as long as that waits.
 */
final class EncodedProperties {
  /**
   * The result for what only the broker can decode: lists, maps, text beyond ASCII, and damaged
   * data.
   */
  static final Object UNUSUAL = new Object();

  private static final int ABSENT = -1;

  /**
   * A cache of recent strings, so that a repeated value makes no new string. Any thread may
   * overwrite a slot.
   */
  private static final @Nullable String[] RECENT = new String[256];

  private static final int LONGEST_RECENT = 64;

  private EncodedProperties() {}

  /** The property's value, or {@link #UNUSUAL}; null if there is no such property. */
  static @Nullable Object read(ByteSequence encoded, String name) {
    byte[] bytes = encoded.getData();
    int end = encoded.getOffset() + encoded.getLength();
    int at = encoded.getOffset() + Integer.BYTES;
    if (at > end || !isAscii(name)) {
      return UNUSUAL;
    }
    int found = ABSENT;
    for (int left = (int) number(bytes, encoded.getOffset(), Integer.BYTES); left > 0; left--) {
      int value = at + Short.BYTES > end ? end : at + Short.BYTES + length(bytes, at);
      int next = value >= end ? ABSENT : endOfValue(bytes, value, end);
      if (next == ABSENT) {
        return UNUSUAL;
      }
      found =
          spells(bytes, at, name)
              ? value
              : found; // Of two with the same name, the broker keeps the last.
      at = next;
    }
    return found == ABSENT ? null : value(bytes, found);
  }

  private static int endOfValue(byte[] bytes, int type, int end) {
    int at = type + 1;
    long size;
    switch (bytes[type]) {
      case MarshallingSupport.NULL:
        size = 0;
        break;
      case MarshallingSupport.BOOLEAN_TYPE:
      case MarshallingSupport.BYTE_TYPE:
        size = 1;
        break;
      case MarshallingSupport.CHAR_TYPE:
      case MarshallingSupport.SHORT_TYPE:
        size = Short.BYTES;
        break;
      case MarshallingSupport.INTEGER_TYPE:
      case MarshallingSupport.FLOAT_TYPE:
        size = Integer.BYTES;
        break;
      case MarshallingSupport.LONG_TYPE:
      case MarshallingSupport.DOUBLE_TYPE:
        size = Long.BYTES;
        break;
      case MarshallingSupport.STRING_TYPE:
        size = Short.BYTES + (end - at < Short.BYTES ? 0 : number(bytes, at, Short.BYTES));
        break;
      case MarshallingSupport.BYTE_ARRAY_TYPE:
      case MarshallingSupport.BIG_STRING_TYPE:
        size = Integer.BYTES + (end - at < Integer.BYTES ? 0 : number(bytes, at, Integer.BYTES));
        break;
      default:
        return ABSENT;
    }
    return size > end - at ? ABSENT : at + (int) size;
  }

  private static @Nullable Object value(byte[] bytes, int type) {
    int at = type + 1;
    switch (bytes[type]) {
      case MarshallingSupport.NULL:
        return null;
      case MarshallingSupport.BOOLEAN_TYPE:
        return bytes[at] != 0;
      case MarshallingSupport.BYTE_TYPE:
        return bytes[at];
      case MarshallingSupport.SHORT_TYPE:
        return (short) number(bytes, at, Short.BYTES);
      case MarshallingSupport.INTEGER_TYPE:
        return (int) number(bytes, at, Integer.BYTES);
      case MarshallingSupport.LONG_TYPE:
        return number(bytes, at, Long.BYTES);
      case MarshallingSupport.FLOAT_TYPE:
        return Float.intBitsToFloat((int) number(bytes, at, Integer.BYTES));
      case MarshallingSupport.DOUBLE_TYPE:
        return Double.longBitsToDouble(number(bytes, at, Long.BYTES));
      case MarshallingSupport.STRING_TYPE:
        return text(bytes, at);
      default:
        return UNUSUAL;
    }
  }

  private static Object text(byte[] bytes, int at) {
    int length = length(bytes, at);
    int hash = 0;
    for (int i = at + Short.BYTES; i < at + Short.BYTES + length; i++) {
      if (bytes[i] <= 0) {
        return UNUSUAL;
      }
      hash = 31 * hash + bytes[i];
    }
    int slot = hash & (RECENT.length - 1);
    String recent = RECENT[slot];
    if (recent != null && spells(bytes, at, recent)) {
      return recent;
    }
    String text = new String(bytes, at + Short.BYTES, length, US_ASCII);
    if (length <= LONGEST_RECENT) {
      RECENT[slot] = text;
    }
    return text;
  }

  /** Whether the length-prefixed text at that offset equals the given ASCII text. */
  private static boolean spells(byte[] bytes, int at, String text) {
    if (length(bytes, at) != text.length()) {
      return false;
    }
    for (int i = 0; i < text.length(); i++) {
      if (bytes[at + Short.BYTES + i] != text.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  private static boolean isAscii(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) == 0 || text.charAt(i) > Byte.MAX_VALUE) {
        return false;
      }
    }
    return true;
  }

  private static int length(byte[] bytes, int at) {
    return (int) number(bytes, at, Short.BYTES);
  }

  /** Reads a big-endian number. It is unsigned, unless it has eight bytes. */
  private static long number(byte[] bytes, int at, int size) {
    long number = 0;
    for (int i = 0; i < size; i++) {
      number = number << Byte.SIZE | (bytes[at + i] & 0xff);
    }
    return number;
  }
}
