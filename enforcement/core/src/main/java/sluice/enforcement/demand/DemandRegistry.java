package sluice.enforcement.demand;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.RateLimiter;
import sluice.policy.model.Importance;
import sluice.policy.model.SchedulingSettings;

/**
 * Adds up the demand of all consumers for each link, and estimates each consumer's share of the
 * bandwidth. Its lock is taken before theirs.
 */
public final class DemandRegistry {
  private static final long FRESH_NANOS = MILLISECONDS.toNanos(100);

  private final Set<ConsumerDemand> all = Collections.newSetFromMap(new WeakHashMap<>());
  private long dividedNanos;

  public synchronized void add(ConsumerDemand demand) {
    all.add(demand);
  }

  public synchronized void remove(ConsumerDemand demand) {
    all.remove(demand);
  }

  /**
   * The bytes a second offered to a link's consumers. Here and below, an empty name stands for all
   * consumers.
   */
  public double offeredTo(String link, long nowNanos) {
    return on(link).mapToDouble(demand -> demand.offeredPerSecond(nowNanos)).sum();
  }

  public double backlogOf(String link, boolean inBytes) {
    return on(link)
        .map(demand -> demand.arrivalRate)
        .distinct()
        .mapToDouble(queue -> (double) queue.waiting() * (inBytes ? queue.meanBytes() : 1))
        .sum();
  }

  public long longestWaitNanos(String link, long nowNanos) {
    return on(link).mapToLong(demand -> demand.waitedNanos(nowNanos)).max().orElse(0);
  }

  /** The bytes a second that the consumer can count on, or infinity. */
  double shareOf(ConsumerDemand demand, SchedulingSettings scheduling, long nowNanos) {
    synchronized (this) {
      if (Double.isNaN(demand.share) || nowNanos - dividedNanos > FRESH_NANOS) {
        dividedNanos = nowNanos;
        divide(scheduling, nowNanos);
      }
    }
    double share = demand.share;
    return Double.isNaN(share) ? Double.POSITIVE_INFINITY : share;
  }

  private synchronized Stream<ConsumerDemand> on(String link) {
    countSharers();
    return new ArrayList<>(all).stream().filter(demand -> demand.isOn(link));
  }

  private void countSharers() {
    Map<QueueArrivalRate, Long> counts =
        all.stream()
            .collect(Collectors.groupingBy(demand -> demand.arrivalRate, Collectors.counting()));
    all.forEach(demand -> demand.sharers = counts.getOrDefault(demand.arrivalRate, 1L).intValue());
  }

  /**
   * Divides as the scheduler would: each limiter's rate among the levels of importance, and each
   * level's part evenly.
   */
  private void divide(SchedulingSettings scheduling, long nowNanos) {
    countSharers();
    List<Claim> claims = new ArrayList<>();
    Map<RateLimiter, List<Claim>> byLimiter = new HashMap<>();
    for (ConsumerDemand demand : all) {
      LimiterChain chain = demand.limiterChain();
      if (chain != null) {
        Claim claim = new Claim(demand, chain.importance, demand.wantedPerSecond(nowNanos));
        claims.add(claim);
        chain
            .byteLimiters()
            .forEach(
                limiter -> byLimiter.computeIfAbsent(limiter, key -> new ArrayList<>()).add(claim));
      }
    }
    byLimiter.forEach((limiter, rivals) -> divide(limiter.perSecond(), rivals, scheduling));
    claims.forEach(claim -> claim.demand.share = claim.share);
  }

  private static void divide(double capacity, List<Claim> rivals, SchedulingSettings scheduling) {
    double[] wanted = new double[Importance.LEVELS];
    double[] weights = new double[Importance.LEVELS];
    rivals.forEach(claim -> wanted[claim.importance] += claim.wanted);
    Arrays.setAll(weights, scheduling::weight);
    double[] parts =
        scheduling.strict
            ? FairShares.strictly(capacity, wanted)
            : FairShares.byWeight(capacity, wanted, weights);
    rivals.stream()
        .collect(Collectors.groupingBy(claim -> claim.importance))
        .forEach(
            (importance, peers) -> {
              double[] even = new double[peers.size()];
              Arrays.fill(even, 1);
              double[] shares =
                  FairShares.byWeight(
                      parts[importance],
                      peers.stream().mapToDouble(claim -> claim.wanted).toArray(),
                      even);
              for (int i = 0; i < shares.length; i++) {
                peers.get(i).share = Math.min(peers.get(i).share, shares[i]);
              }
            });
  }

  private static final class Claim {
    final ConsumerDemand demand;
    final int importance;
    final double wanted;
    double share = Double.POSITIVE_INFINITY;

    Claim(ConsumerDemand demand, int importance, double wanted) {
      this.demand = demand;
      this.importance = importance;
      this.wanted = wanted;
    }
  }
}
