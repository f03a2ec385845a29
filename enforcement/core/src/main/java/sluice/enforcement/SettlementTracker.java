package sluice.enforcement;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.workqueue.DeliveryLimits;
import sluice.enforcement.workqueue.ScheduledDelivery;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.dispatch.Settlement;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;

/**
 * Follows each message from its gate to its settlement, and tells listeners how it ended. A message
 * is recorded only if it is timed, there is a listener, or its policy needs to know.
 */
public final class SettlementTracker {
  /** Roughly the heap that the record of one delivery takes. */
  private static final int DELIVERY_BYTES = 264;

  /**
   * For each consumer, or on Artemis each queue. So a consumer that never acknowledges cannot use
   * up the memory for timing other queues.
   */
  private static final int MOST_OPTIONAL_RECORDS = 4096;

  private static final Deliveries.Pending NOTHING =
      new Deliveries.Pending() {
        @Override
        public void settle(Settlement outcome) {}

        @Override
        public void failAndKeep() {}

        @Override
        public boolean isEmpty() {
          return true;
        }
      };

  /** Hears of each settlement once, perhaps under the provider's locks. It must not block. */
  public interface Listener {
    void settled(TrafficClass trafficClass, Settlement outcome, long inFlightNanos);
  }

  private final Enforcer enforcer;
  private final List<Listener> listeners = new CopyOnWriteArrayList<>();
  private volatile boolean wanted;
  private volatile boolean recorded;

  /** Counts the times that settlements were missed. Older records might never end. */
  private final AtomicInteger generation = new AtomicInteger();

  /** Guarded by itself. No other lock is taken under it. */
  private final Set<Unsettled> all = Collections.newSetFromMap(new WeakHashMap<>());

  SettlementTracker(Enforcer enforcer) {
    this.enforcer = enforcer;
  }

  /** Adds a listener, for the messages that are dispatched from now on. */
  public void listen(Listener listener) {
    listeners.add(listener);
    wanted = true;
  }

  /**
   * Gives up on the present records, since a fault or a detach keeps some settlements from being
   * reported. Takes no lock. The records end at their queue's next dispatch, or in {@link
   * #endAbandoned}.
   */
  public void abandonRecords() {
    generation.incrementAndGet();
  }

  /** Frees the memory and the in-flight places of the records that were given up. */
  public void endAbandoned() {
    List<Unsettled> copy;
    synchronized (all) {
      copy = new ArrayList<>(all);
    }
    copy.forEach(Unsettled::endAbandoned);
  }

  public Deliveries newDeliveries() {
    Unsettled deliveries = new Unsettled();
    synchronized (all) {
      all.add(deliveries);
    }
    return deliveries;
  }

  /** Whether any message has been recorded, so that adapters must report settlements. */
  public boolean hasRecords() {
    return recorded;
  }

  /**
   * Records a message that has passed its gate, if anything needs to hear how it ends.
   *
   * @param limits those in which it has taken a place, if any
   * @return where it was recorded, or null
   */
  @Nullable Deliveries dispatched(
      RegisteredConsumer consumer,
      TrafficClass trafficClass,
      OutboundMessage message,
      @Nullable DeliveryLimits limits,
      @Nullable ScheduledDelivery scheduled,
      @Nullable DeliveryTiming timing) {
    if (!wanted && limits == null && scheduled == null && timing == null) {
      return null;
    }
    Object deliveryCount = message.field("JMSXDeliveryCount");
    Delivery delivery =
        new Delivery(
            message.id(),
            consumer,
            trafficClass,
            limits,
            scheduled,
            timing,
            deliveryCount instanceof Number ? ((Number) deliveryCount).intValue() - 1 : 0);
    Unsettled deliveries = (Unsettled) message.deliveries();
    if (deliveries == null) {
      delivery.end(null);
      return null;
    }
    if (!recorded) {
      recorded = true;
    }
    deliveries.endAbandoned();
    Delivery unsent = deliveries.add(delivery);
    if (unsent != null) {
      unsent.end(null);
    }
    return deliveries;
  }

  /** Sums up the timed messages that have passed one gate, which is known by its classifiers. */
  Unacknowledged unacknowledged(Deliveries deliveries, ClassifierCache gate) {
    return ((Unsettled) deliveries).unacknowledged(gate, enforcer.nowNanos());
  }

  /**
   * The unsettled messages of one consumer or queue. Only the lease's lock is taken after its own.
   */
  private final class Unsettled implements Deliveries {
    private final MemoryLease lease = enforcer.memory.lease(MemoryUse.DELIVERIES);

    /**
     * In the order of dispatch. A message that was sent to several queues can be here more than
     * once.
     */
    private final Map<Object, List<Delivery>> byId = new LinkedHashMap<>(2);

    private boolean closed;

    /** The generation of its records. */
    private volatile int ofGeneration = generation.get();

    void endAbandoned() {
      if (ofGeneration != generation.get()) {
        Taken stale;
        synchronized (this) {
          if (ofGeneration == generation.get()) {
            return;
          }
          ofGeneration = generation.get();
          List<Delivery> records = new ArrayList<>();
          byId.values().forEach(records::addAll);
          stale = new Taken(records);
        }
        stale.end(null);
      }
    }

    /**
     * Adds a record. One that the policy does not need is left out if there is no memory; the
     * others are bounded by the consumers' prefetch.
     *
     * @return an earlier record of the same message, which the provider never sent; or null
     */
    synchronized @Nullable Delivery add(Delivery delivery) {
      if (delivery.limits != null || delivery.scheduled != null) {
        lease.force(DELIVERY_BYTES);
      } else if ((!wanted && byId.size() >= MOST_OPTIONAL_RECORDS) || !lease.take(DELIVERY_BYTES)) {
        return null;
      }
      Delivery unsent = waiting(delivery.id);
      boolean isSame =
          unsent != null && unsent.trafficClass.address().equals(delivery.trafficClass.address());
      if (unsent != null && isSame) {
        remove(unsent);
      }
      byId.computeIfAbsent(delivery.id, key -> new ArrayList<>(1)).add(delivery);
      return isSame ? unsent : null;
    }

    synchronized Unacknowledged unacknowledged(ClassifierCache gate, long nowNanos) {
      if (ofGeneration != generation.get()) {
        return Unacknowledged.NONE;
      }
      long messages = 0;
      long oldestNanos = 0;
      long atConsumerNanos = 0;
      for (List<Delivery> copies : byId.values()) {
        for (Delivery copy : copies) {
          if (copy.timing != null && copy.trafficClass.classifier.owner == gate) {
            messages += copy.timing.weight;
            oldestNanos =
                Math.max(oldestNanos, nowNanos - copy.sentNanos + copy.timing.waitedNanos);
            atConsumerNanos = Math.max(atConsumerNanos, nowNanos - copy.sentNanos);
          }
        }
      }
      return new Unacknowledged(messages, oldestNanos, atConsumerNanos);
    }

    @Override
    public boolean fail(Object id, int failures, boolean isLast) {
      Delivery delivery;
      synchronized (this) {
        delivery = waiting(id);
      }
      if (delivery == null || failures <= delivery.earlierFailures) {
        return false;
      }
      // A consumer that rolls back as it closes has failed once.
      return (delivery.hasFailed && !isLast) ? delivery.wasOutage : delivery.fail(isLast);
    }

    @Override
    public synchronized Pending take(Object id) {
      Delivery delivery = waiting(id);
      return delivery == null ? NOTHING : new Taken(Collections.singletonList(delivery));
    }

    @Override
    public synchronized Pending takeUpTo(Object id, int later) {
      if (byId.containsKey(id)) {
        return takeThrough(id);
      }
      // That message was not recorded, so those before it are found by counting.
      Object last = null;
      for (List<Delivery> copies : byId.values()) {
        Delivery first = copies.get(0);
        if (first.limits != null
            || first.scheduled != null
            || first.consumer.dispatched.get() - first.number < later) {
          break;
        }
        last = first.id;
      }
      return last == null ? NOTHING : takeThrough(last);
    }

    @Override
    public synchronized Pending takeAll() {
      closed = true;
      return takeThrough(null);
    }

    private Taken takeThrough(@Nullable Object last) {
      List<Delivery> taken = new ArrayList<>();
      for (Map.Entry<Object, List<Delivery>> copies : byId.entrySet()) {
        copies.getValue().stream().filter(copy -> !copy.isTaken).forEach(taken::add);
        if (copies.getKey().equals(last)) {
          break;
        }
      }
      return new Taken(taken);
    }

    /** The first record of the message that has not been taken out. */
    private @Nullable Delivery waiting(Object id) {
      for (Delivery copy : byId.getOrDefault(id, Collections.emptyList())) {
        if (!copy.isTaken) {
          return copy;
        }
      }
      return null;
    }

    /** False if the record was abandoned, and has ended already. */
    private synchronized boolean remove(Delivery delivery) {
      List<Delivery> copies = byId.get(delivery.id);
      if (copies == null || !copies.remove(delivery)) {
        return false;
      }
      if (copies.isEmpty()) {
        byId.remove(delivery.id);
      }
      lease.give(DELIVERY_BYTES);
      return true;
    }

    /** They keep their places until they are settled, since they may stay after all. */
    private final class Taken implements Pending {
      private final List<Delivery> deliveries;
      private final AtomicBoolean open = new AtomicBoolean(true);

      Taken(List<Delivery> deliveries) {
        this.deliveries = deliveries;
        deliveries.forEach(delivery -> delivery.isTaken = true);
      }

      @Override
      public boolean isEmpty() {
        return deliveries.isEmpty();
      }

      @Override
      public void settle(Settlement outcome) {
        if (open.getAndSet(false)) {
          end(outcome);
        }
      }

      @Override
      public void failAndKeep() {
        if (!open.getAndSet(false)) {
          return;
        }
        deliveries.forEach(delivery -> delivery.fail(false));
        synchronized (Unsettled.this) {
          if (!closed) {
            deliveries.forEach(delivery -> delivery.isTaken = false);
            return;
          }
        }
        end(Settlement.FAILED);
      }

      private void end(@Nullable Settlement outcome) {
        for (Delivery delivery : deliveries) {
          try {
            if (remove(delivery)) {
              delivery.end(outcome);
            }
          } catch (RuntimeException | Error fault) {
            enforcer.faults.fault("settling", fault); // The others must still free their places.
          }
        }
      }
    }
  }

  /** One message's stay with one consumer. */
  private final class Delivery {
    final Object id;
    final TrafficClass trafficClass;
    final @Nullable DeliveryLimits limits;
    final @Nullable ScheduledDelivery scheduled;
    final @Nullable DeliveryTiming timing;
    final int earlierFailures;
    final RegisteredConsumer consumer;

    /** How many messages its consumer had been sent, this one included. */
    final long number;

    final long sentNanos = enforcer.nowNanos();

    /** Under the lock of its {@link Unsettled}. */
    boolean isTaken;

    volatile boolean hasFailed;
    volatile boolean wasOutage;
    private final AtomicLong serviceNanos = new AtomicLong();

    Delivery(
        Object id,
        RegisteredConsumer consumer,
        TrafficClass trafficClass,
        @Nullable DeliveryLimits limits,
        @Nullable ScheduledDelivery scheduled,
        @Nullable DeliveryTiming timing,
        int earlierFailures) {
      this.timing = timing;
      this.number = consumer.dispatched.get();
      this.id = id;
      this.consumer = consumer;
      this.trafficClass = trafficClass;
      this.limits = limits;
      this.scheduled = scheduled;
      this.earlierFailures = earlierFailures;
    }

    /** See {@link Deliveries#fail}. */
    boolean fail(boolean isLast) {
      hasFailed = true;
      long now = enforcer.nowNanos();
      report(Settlement.FAILED, now);
      wasOutage = scheduled != null && scheduled.failed(id, isLast, now);
      return wasOutage;
    }

    /** Gives back all that it holds. The outcome is null if it is unknown, or nothing was sent. */
    void end(@Nullable Settlement outcome) {
      long now = enforcer.nowNanos();
      try {
        if (outcome != null && !(outcome == Settlement.FAILED && hasFailed)) {
          report(outcome, now);
        }
        if (scheduled != null) {
          scheduled.settled(id, outcome == Settlement.ACKNOWLEDGED, serviceNanos.get(), now);
        }
      } finally {
        if (limits != null) {
          limits.release(consumer.batchWait, now);
        }
      }
    }

    private void report(Settlement outcome, long nowNanos) {
      long workNanos = consumer.finishWork(sentNanos, nowNanos);
      serviceNanos.addAndGet(workNanos);
      try {
        // A message that a closing consumer gives back unread has not been tried.
        if (timing != null && (outcome != Settlement.FAILED || hasFailed)) {
          timing.settled(outcome, nowNanos - sentNanos, workNanos);
        }
      } catch (RuntimeException | Error fault) {
        enforcer.faults.fault("measuring", fault);
      }
      for (Listener listener : listeners) {
        try {
          listener.settled(trafficClass, outcome, nowNanos - sentNanos);
        } catch (RuntimeException | Error fault) {
          enforcer.faults.fault("settling", fault);
        }
      }
    }
  }
}
