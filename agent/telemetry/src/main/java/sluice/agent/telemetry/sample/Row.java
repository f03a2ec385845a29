package sluice.agent.telemetry.sample;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.LongBinaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.CounterKind;
import sluice.spi.host.Printable;

/** One record of a report, as keys and values. An absent key reads as empty, 0 or false. */
public final class Row {
  /** To other readers of the format, a row is a comment. */
  static final String PREFIX = "#sluice ";

  private static final int MOST_WORDS = 100;

  /** Two of these can be added, and the sum be written again. */
  private static final long LARGEST_COUNT = 999_999_999_999_999_999L;

  /** With its figures in JSON, also those that are 0. */
  private static final int ROW_BYTES = 1000;

  private static final int VALUE_BYTES = 130;

  private static final Map<String, RowKind> KINDS =
      Stream.of(RowKind.values()).collect(Collectors.toMap(kind -> kind.key, kind -> kind));
  private static final Set<String> NUMBERS =
      Stream.concat(
              Stream.of(
                  "version start end every loaded faults rate waiting jitter importance messages waited number at"
                      .concat(
                          " cap max subscribers turned-away would-turn-away forecast p99 calls alarms malformed foreign stale hops clients missed until")
                      .split(" ", -1)),
              Stream.of(CounterKind.values()).map(count -> count.key))
          .collect(Collectors.toSet());

  public final RowKind kind;
  private final Map<String, String> values = new LinkedHashMap<>();

  public Row(RowKind kind) {
    this.kind = kind;
  }

  /** Null for a kind that a later version has added. */
  static @Nullable Row parse(String line) {
    String[] words = line.substring(PREFIX.length()).split(" ", MOST_WORDS + 1);
    RowKind kind = KINDS.get(words[0]);
    if (kind == null) {
      return null;
    }
    if (words.length > MOST_WORDS) {
      throw new IllegalArgumentException("it has more than " + MOST_WORDS + " words");
    }
    Row row = new Row(kind);
    for (int i = 1; i < words.length; i++) {
      String[] pair = words[i].split("=", 3);
      if (pair.length != 2 || (NUMBERS.contains(pair[0]) && !pair[1].matches("\\d{1,18}"))) {
        throw new IllegalArgumentException("cannot read " + Printable.quoted(words[i]));
      }
      row.put(pair[0], TagEscaping.text(pair[1]));
    }
    return row;
  }

  public Row put(String key, @Nullable Object value) {
    if (value == null || value.toString().isEmpty()) {
      values.remove(key);
    } else {
      values.put(key, value.toString());
    }
    return this;
  }

  public Row put(CounterKind count, long amount) {
    return put(count.key, amount == 0 ? null : Long.valueOf(amount));
  }

  public String text(String key) {
    return values.getOrDefault(key, "");
  }

  public long number(String key) {
    return Long.parseLong(values.getOrDefault(key, "0"));
  }

  /** 0 also for what is no finite number. */
  public double decimal(String key) {
    return text(key).matches("-?\\d{1,18}(\\.\\d+)?") ? Double.parseDouble(text(key)) : 0;
  }

  public boolean is(String key) {
    return Boolean.parseBoolean(text(key));
  }

  public long count(CounterKind count) {
    return number(count.key);
  }

  public String name() {
    return text("name");
  }

  public String side() {
    return text("side");
  }

  /** Those sent and those delivered. */
  public long messages() {
    return count(CounterKind.SENT) + count(CounterKind.DELIVERED);
  }

  public long bytes() {
    return count(CounterKind.SENT_BYTES) + count(CounterKind.DELIVERED_BYTES);
  }

  public boolean hasCounts() {
    return Stream.of(CounterKind.values()).anyMatch(count -> count(count) > 0);
  }

  /** About how much of the heap it takes. */
  public long heapBytes() {
    long bytes = ROW_BYTES;
    for (Map.Entry<String, String> each : values.entrySet()) {
      bytes += VALUE_BYTES + 2L * each.getKey().length() + LogMemoryLimit.bytesOf(each.getValue());
    }
    return bytes;
  }

  /** The same for rows that tell of the same thing. */
  public List<String> identity() {
    return Arrays.asList(
        kind.key,
        side(),
        name(),
        text("importance"),
        text("type"),
        text("number"),
        text("node"),
        kind == RowKind.NOTICE || kind == RowKind.OVERRIDE ? text("text") : "");
  }

  /** With the earlier row's counts added. */
  public Row plus(Row earlier) {
    return combine(earlier, (one, other) -> Math.min(LARGEST_COUNT, one + other));
  }

  /**
   * Subtracts the earlier row's counts. A count that has fallen was forgotten meanwhile, and has
   * started again.
   */
  Row minus(Row earlier) {
    return combine(earlier, (now, then) -> now < then ? now : now - then);
  }

  private Row combine(Row other, LongBinaryOperator operator) {
    Row result = new Row(kind);
    result.values.putAll(values);
    for (CounterKind count : CounterKind.values()) {
      result.put(count, operator.applyAsLong(count(count), other.count(count)));
    }
    return result;
  }

  @Override
  public String toString() {
    StringBuilder line = new StringBuilder(PREFIX).append(kind.key);
    values.forEach(
        (key, value) -> line.append(' ').append(key).append('=').append(TagEscaping.word(value)));
    return line.toString();
  }
}
