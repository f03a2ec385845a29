package sluice.controller.control;

import java.io.UnsupportedEncodingException;
import java.math.BigDecimal;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.LinkedHashMap;
import java.util.Map;

/**
 * One line of a control message: a kind, and keys with values. Reading throws
 * IllegalArgumentException for what is absent or malformed.
 */
public final class ControlRecord {
  private static final int LONGEST_VALUE = 200;
  private static final double LARGEST = 1e15;

  public final String kind;
  private final Map<String, String> values = new LinkedHashMap<>();

  public ControlRecord(String kind) {
    this.kind = kind;
  }

  static ControlRecord parse(String line) {
    String[] words = line.split(" ", -1);
    ControlRecord record = new ControlRecord(words[0]);
    for (int i = 1; i < words.length; i++) {
      String[] pair = words[i].split("=", -1);
      if (pair.length != 2 || record.values.put(pair[0], code(pair[1], false)) != null) {
        throw new IllegalArgumentException("a word is no key with a value");
      }
    }
    return record;
  }

  public ControlRecord put(String key, String value) {
    values.put(key, value.substring(0, Math.min(value.length(), LONGEST_VALUE)));
    return this;
  }

  /** Adds a number, unless it is not finite. */
  public ControlRecord put(String key, double number) {
    return Double.isFinite(number)
        ? put(
            key,
            BigDecimal.valueOf(Math.rint(number * 1000) / 1000)
                .stripTrailingZeros()
                .toPlainString())
        : this;
  }

  public ControlRecord put(String key, boolean flag) {
    return put(key, flag ? 1 : 0);
  }

  public String text(String key) {
    String value = values.get(key);
    if (value == null || value.length() > LONGEST_VALUE) {
      throw new IllegalArgumentException("no usable " + key);
    }
    return value;
  }

  /** The key's value as a number, which is never negative. */
  public double number(String key) {
    String text = text(key);
    if (!text.matches("\\d{1,16}(\\.\\d{1,3})?") || Double.parseDouble(text) > LARGEST) {
      throw new IllegalArgumentException(key + " is no number");
    }
    return Double.parseDouble(text);
  }

  public double numberOr(double absent, String key) {
    return values.containsKey(key) ? number(key) : absent;
  }

  public boolean is(String key) {
    return number(key) > 0;
  }

  @Override
  public String toString() {
    StringBuilder line = new StringBuilder(kind);
    values.forEach(
        (key, value) -> line.append(' ').append(key).append('=').append(code(value, true)));
    return line.toString();
  }

  private static String code(String text, boolean forTheWire) {
    try {
      return forTheWire ? URLEncoder.encode(text, "UTF-8") : URLDecoder.decode(text, "UTF-8");
    } catch (UnsupportedEncodingException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
