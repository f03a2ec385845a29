package sluice.spi.order;

import java.util.Arrays;
import java.util.Comparator;

/**
 * A message's position in a sorted queue: by level, highest first, then by round of the tenants,
 * then by arrival. The lowest rank goes first.
 */
public class Rank implements Comparable<Rank> {
  public final int level;
  public final long round;
  private final long arrival;

  /** What its owner has leased for it. */
  public int leasedBytes;

  public Rank(int level, long round, long arrival) {
    this.level = level;
    this.round = round;
    this.arrival = arrival;
  }

  /**
   * A rank that a provider gives by its own numbering, and that no {@link RankAssigner} knows of.
   */
  public static Rank numbered(int level, long number) {
    return new Rank(level, 0, number);
  }

  /** Whether it is from {@link RankAssigner#enterFirst}. */
  public boolean isFirst() {
    return arrival < 0;
  }

  /** Equal for two ranks that their messages may swap. */
  public Object standing() {
    return Arrays.asList(level, null);
  }

  public static Comparator<Rank> byArrival() {
    return Comparator.comparingLong(rank -> rank.arrival);
  }

  @Override
  public final int compareTo(Rank other) {
    return level != other.level
        ? other.level - level
        : round != other.round
            ? Long.compare(round, other.round)
            : Long.compare(arrival, other.arrival);
  }
}
