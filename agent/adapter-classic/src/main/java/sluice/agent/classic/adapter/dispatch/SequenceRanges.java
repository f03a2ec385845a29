package sluice.agent.classic.adapter.dispatch;

import java.util.Map;
import java.util.TreeMap;

/** A set of one producer's sequence numbers, kept as runs of consecutive ones. */
final class SequenceRanges {
  /** Past this many, new runs join the last, and the numbers between them count as present. */
  private static final int MOST_RUNS = 4096;

  private final TreeMap<Long, Long> lastByFirst = new TreeMap<>();

  boolean isEmpty() {
    return lastByFirst.isEmpty();
  }

  int runs() {
    return lastByFirst.size();
  }

  boolean contains(long number) {
    Map.Entry<Long, Long> run = lastByFirst.floorEntry(number);
    return run != null && run.getValue() >= number;
  }

  boolean hasBelow(long number) {
    return !isEmpty() && lastByFirst.firstKey() < number;
  }

  /** Adds a number. {@code mayGrow} is whether there is memory for another run. */
  void add(long number, boolean mayGrow) {
    Map.Entry<Long, Long> before = lastByFirst.floorEntry(number);
    if (before != null && (before.getValue() >= number - 1 || !mayGrow || runs() >= MOST_RUNS)) {
      lastByFirst.put(before.getKey(), Math.max(before.getValue(), number));
    } else {
      lastByFirst.put(number, number);
    }
  }

  /**
   * Removes a number. Without memory to split its run, the numbers before it in that run go too.
   */
  void remove(long number, boolean mayGrow) {
    Map.Entry<Long, Long> run = lastByFirst.floorEntry(number);
    if (run != null && run.getValue() >= number) {
      if (run.getKey() < number && ((mayGrow && runs() < MOST_RUNS) || run.getValue() == number)) {
        lastByFirst.put(run.getKey(), number - 1);
      } else {
        lastByFirst.remove(run.getKey());
      }
      if (run.getValue() > number) {
        lastByFirst.put(number + 1, run.getValue());
      }
    }
  }

  void removeUpTo(long number) {
    remove(number, false);
    lastByFirst.headMap(number).clear();
  }
}
