package sluice.agent.telemetry.sample;

import java.util.Arrays;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/** Reads the {@link RowKind#HOLD} rows, which say who waits and why. */
public final class Holds {
  /** Below this age, the number of messages says more about a wait than its length does. */
  private static final long NOTABLE_NANOS = 1_000_000_000;

  /** The longest wait first, and of short waits that with the most messages. */
  public static final Comparator<Row> WORST_FIRST =
      Comparator.<Row>comparingLong(hold -> nanos(hold) < NOTABLE_NANOS ? 0 : -nanos(hold))
          .thenComparingLong(hold -> -hold.number("messages") - unacknowledged(hold));

  private Holds() {}

  /** The age of the oldest message that is known to wait, in the broker or at the consumer. */
  public static long nanos(Row hold) {
    return Math.max(hold.number("waited"), oldestNanos(hold));
  }

  /** The messages that the consumer has been given and has not acknowledged. */
  public static long unacknowledged(Row hold) {
    return (long) Math.max(0, hold.decimal("unacknowledged"));
  }

  /** The time since the oldest unacknowledged message arrived at the broker. */
  public static long oldestNanos(Row hold) {
    return (long) Math.max(0, hold.decimal("oldest"));
  }

  /** Those of the holds whose messages match the policy of a {@link RowKind#POLICY} row. */
  public static Stream<Row> of(List<Row> holds, Row policy) {
    String listed = ", " + policy.name() + ", ";
    return holds.stream()
        .filter(hold -> hold.side().equals(policy.side()))
        .filter(hold -> (", " + hold.text("policies") + ", ").contains(listed));
  }

  /** The worst hold of each set of policies, worst first. */
  public static Stream<Row> worstByPolicies(Sample sample) {
    Map<List<String>, Row> worst = new LinkedHashMap<>();
    sample.all(RowKind.HOLD).stream()
        .sorted(WORST_FIRST)
        .forEach(
            hold -> worst.putIfAbsent(Arrays.asList(hold.side(), hold.text("policies")), hold));
    return worst.values().stream();
  }
}
