package sluice.enforcement.order;

import java.util.Arrays;
import java.util.Comparator;
import org.jspecify.annotations.Nullable;

/**
 * A message's position in a sorted queue: by level, highest first, then by round of the tenants,
 * then by arrival. The lowest rank goes first.
 */
public final class Rank implements Comparable<Rank> {
  public final int level;
  final long round;
  final long arrival;

  /** The tenant and the group that count it, until it leaves. */
  RankAssigner.@Nullable Share tenant;

  RankAssigner.@Nullable Share group;

  /** What its owner has leased for it. */
  public int leasedBytes;

  Rank(int level, long round, long arrival) {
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
    return Arrays.asList(level, tenant);
  }

  public static Comparator<Rank> byArrival() {
    return Comparator.comparingLong(rank -> rank.arrival);
  }

  @Override
  public int compareTo(Rank other) {
    return level != other.level
        ? other.level - level
        : round != other.round
            ? Long.compare(round, other.round)
            : Long.compare(arrival, other.arrival);
  }
}
