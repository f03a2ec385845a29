package sluice.enforcement.workqueue;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeSet;
import sluice.policy.model.FairShare;
import sluice.policy.model.Policy;
import sluice.spi.order.SortKey;

/**
 * Orders the sub-queues that are not known to have to wait: by guaranteed share, then by level,
 * then by start-time fair queueing among the tenants, then by their first message's arrival.
 * Guarded by its scheduler.
 */
final class ReadySubQueues {
  /** A tenant that could not use its share may catch up by this many of the costliest messages. */
  private static final int CATCH_UP_MESSAGES = 4;

  /** The weight of a new sample in an estimate of the time that a message takes. */
  private static final double SAMPLE_WEIGHT = 0.25;

  private static final double ROUNDING = 1e-9;

  private final Map<Integer, Band> bands = new LinkedHashMap<>();
  private final Map<List<?>, Tenant> tenants = new HashMap<>();

  /** For each level, the virtual time at which its latest message started. */
  private final double[] virtualTimes = new double[SortKey.LEVELS];

  private final double[] largestCosts = new double[SortKey.LEVELS];
  private double usualServiceNanos = (double) MILLISECONDS.toNanos(1);
  private long flowsMade;

  /** Rises whenever a sub-queue may have moved ahead of another. */
  long version;

  /** The traffic under one guaranteed share, or all that has none. */
  static final class Band {
    final TreeSet<Flow> ready = new TreeSet<>(ReadySubQueues::compare);
    private final int id;
    private final double share;

    /** The deliveries that it is owed. */
    private double credit;

    private int flows;

    private Band(int id, double share) {
      this.id = id;
      this.share = share;
    }
  }

  /** One tenant's sub-queues in one band. */
  static final class Flow {
    final Tenant tenant;
    final Band band;
    final TreeSet<SubQueue> ready = new TreeSet<>(SubQueue::byHead);
    private final int level;
    private final long number;
    private int subQueues;
    private boolean isPlaced;

    // Its sort keys, as they were when it was put into its band.
    private double virtualTime;
    private long headOrder;

    private Flow(Tenant tenant, Band band, long number) {
      this.tenant = tenant;
      this.band = band;
      this.level = tenant.level;
      this.number = number;
    }
  }

  /** What one value of the {@code fair} property has used at one level. */
  static final class Tenant {
    private final List<?> key;
    private final int level;
    private final List<Flow> flows = new ArrayList<>(1);
    private double virtualTime;

    /** An estimate of the time that one of its messages takes; 0 until one has been settled. */
    private double serviceNanos;

    /** Its deliveries that were charged by an estimate, and are not settled yet. */
    private int estimates;

    private Tenant(List<?> key, int level, double virtualTime) {
      this.key = key;
      this.level = level;
      this.virtualTime = virtualTime;
    }
  }

  Collection<Band> bands() {
    return bands.values();
  }

  /** The flow for a new sub-queue, which must {@link #leave} it again. */
  Flow join(SubQueueRules rules) {
    Policy guarantee = rules.guaranteedBy;
    Band band =
        bands.computeIfAbsent(
            SubQueueRules.idOf(guarantee),
            id -> new Band(id, guarantee == null ? 0 : requireNonNull(guarantee.guaranteedShare)));
    Tenant tenant =
        tenants.computeIfAbsent(
            Arrays.asList(rules.level, rules.tenant),
            key -> new Tenant(key, rules.level, virtualTimes[rules.level]));
    Flow flow = null;
    for (Flow each : tenant.flows) {
      flow = each.band == band ? each : flow;
    }
    if (flow == null) {
      flow = new Flow(tenant, band, ++flowsMade);
      tenant.flows.add(flow);
      band.flows++;
    }
    flow.subQueues++;
    return flow;
  }

  void leave(Flow flow) {
    if (--flow.subQueues == 0) {
      flow.tenant.flows.remove(flow);
      forgetIfIdle(flow.tenant);
      if (--flow.band.flows == 0) {
        bands.remove(flow.band.id);
      }
    }
  }

  void add(SubQueue subQueue) {
    subQueue.isReady = true;
    subQueue.flow.ready.add(subQueue);
    place(subQueue.flow);
  }

  void remove(SubQueue subQueue) {
    Flow flow = subQueue.flow;
    subQueue.isReady = false;
    flow.ready.remove(subQueue);
    if (flow.ready.isEmpty()) {
      takeOut(flow);
    }
  }

  double virtualTimeOf(SubQueue subQueue) {
    return subQueue.flow.tenant.virtualTime;
  }

  /** Whether one band's best sub-queue goes before another band's. */
  boolean goesBefore(SubQueue one, SubQueue other) {
    double owed = one.flow.band.credit;
    double owedToOther = other.flow.band.credit;
    boolean isOwed = Math.max(owed, owedToOther) >= 1 - ROUNDING && owed != owedToOther;
    return isOwed ? owed > owedToOther : compare(one.flow, other.flow) < 0;
  }

  /**
   * Charges a dispatch to its tenant and to the guarantees.
   *
   * @return the time that was charged as an estimate, which {@link #correct} must settle; or 0
   */
  double charge(SubQueue subQueue, long bytes) {
    Band served = subQueue.flow.band;
    for (Band band : bands.values()) {
      if (band == served || !band.ready.isEmpty()) {
        band.credit = Math.max(0, Math.min(2, band.credit + band.share - (band == served ? 1 : 0)));
      }
    }
    SubQueueRules rules = subQueue.rules;
    if (rules.tenant == null) {
      return 0;
    }
    Tenant tenant = subQueue.flow.tenant;
    double estimate =
        rules.cost != FairShare.Cost.TIME
            ? 0
            : tenant.serviceNanos > 0 ? tenant.serviceNanos : usualServiceNanos;
    double cost =
        (estimate > 0 ? estimate : rules.cost == FairShare.Cost.BYTES ? (double) bytes : 1)
            / rules.weight;
    int level = tenant.level;
    largestCosts[level] = Math.max(largestCosts[level], cost);
    double start =
        Math.max(tenant.virtualTime, virtualTimes[level] - CATCH_UP_MESSAGES * largestCosts[level]);
    virtualTimes[level] = Math.max(virtualTimes[level], start);
    tenant.virtualTime = start + cost;
    tenant.estimates += estimate > 0 ? 1 : 0;
    tenant.flows.forEach(this::place);
    return estimate;
  }

  /** Replaces an estimate by the time that the consumer took. */
  void correct(Tenant tenant, double weight, double estimateNanos, long serviceNanos) {
    double sample = (double) Math.max(1, serviceNanos);
    tenant.virtualTime += (sample - estimateNanos) / weight;
    tenant.serviceNanos +=
        (sample - tenant.serviceNanos) * (tenant.serviceNanos > 0 ? SAMPLE_WEIGHT : 1);
    usualServiceNanos += (sample - usualServiceNanos) * SAMPLE_WEIGHT;
    tenant.estimates--;
    tenant.flows.forEach(this::place);
    forgetIfIdle(tenant);
  }

  /** Forgets the virtual times, which another policy may count in another unit. */
  void startOver() {
    tenants.clear();
    Arrays.fill(virtualTimes, 0);
    Arrays.fill(largestCosts, 0);
  }

  private void forgetIfIdle(Tenant tenant) {
    if (tenant.flows.isEmpty() && tenant.estimates == 0) {
      tenants.remove(tenant.key, tenant);
    }
  }

  private static void takeOut(Flow flow) {
    if (flow.isPlaced) {
      flow.isPlaced = false;
      flow.band.ready.remove(flow);
    }
  }

  private void place(Flow flow) {
    takeOut(flow);
    if (!flow.ready.isEmpty()) {
      flow.virtualTime = flow.tenant.virtualTime;
      flow.headOrder = flow.ready.first().headOrder;
      flow.band.ready.add(flow);
      flow.isPlaced = true;
      version++;
    }
  }

  private static int compare(Flow a, Flow b) {
    if (a.level != b.level) {
      return b.level - a.level;
    }
    return a.virtualTime != b.virtualTime
        ? Double.compare(a.virtualTime, b.virtualTime)
        : a.headOrder != b.headOrder
            ? Long.compare(a.headOrder, b.headOrder)
            : Long.compare(a.number, b.number);
  }
}
