package sluice.enforcement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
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
 * is recorded only if there is a listener, or its policy needs to know.
 */
public final class SettlementTracker {
  /** Roughly the heap that the record of one delivery takes. */
  private static final int DELIVERY_BYTES = 224;

  private static final Deliveries.Pending NOTHING =
      new Deliveries.Pending() {
        @Override
        public void settle(Settlement outcome) {}

        @Override
        public void failAndKeep() {}
      };

  /** Hears of each settlement once, perhaps under the provider's locks. It must not block. */
  public interface Listener {
    void settled(TrafficClass trafficClass, Settlement outcome, long inFlightNanos);
  }

  private final Enforcer enforcer;
  private final List<Listener> listeners = new CopyOnWriteArrayList<>();
  private volatile boolean wanted;
  private volatile boolean recorded;

  SettlementTracker(Enforcer enforcer) {
    this.enforcer = enforcer;
  }

  /** Adds a listener, for the messages that are dispatched from now on. */
  public void listen(Listener listener) {
    listeners.add(listener);
    wanted = true;
  }

  /** Whether there is a listener. */
  boolean areWanted() {
    return wanted;
  }

  public Deliveries newDeliveries() {
    return new Unsettled();
  }

  /** Whether any message has been recorded, so that adapters must report settlements. */
  public boolean hasRecords() {
    return recorded;
  }

  /**
   * Records a message that has passed its gate, if anything needs to hear how it ends.
   *
   * @param limits those in which it has taken a place, if any
   */
  void dispatched(
      RegisteredConsumer consumer,
      TrafficClass trafficClass,
      OutboundMessage message,
      @Nullable DeliveryLimits limits,
      @Nullable ScheduledDelivery scheduled) {
    if (!wanted && limits == null && scheduled == null) {
      return;
    }
    Object deliveryCount = message.field("JMSXDeliveryCount");
    Delivery delivery =
        new Delivery(
            message.id(),
            consumer,
            trafficClass,
            limits,
            scheduled,
            deliveryCount instanceof Number ? ((Number) deliveryCount).intValue() - 1 : 0);
    Unsettled deliveries = (Unsettled) message.deliveries();
    if (deliveries == null) {
      delivery.end(null);
      return;
    }
    if (!recorded) {
      recorded = true;
    }
    Delivery unsent = deliveries.add(delivery);
    if (unsent != null) {
      unsent.end(null);
    }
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
    private final Map<Object, List<Delivery>> byId = new LinkedHashMap<>();

    private boolean closed;

    /**
     * Adds a record. One that only a listener wants is left out if there is no memory; the others
     * are bounded by the consumers' prefetch.
     *
     * @return an earlier record of the same message, which the provider never sent; or null
     */
    synchronized @Nullable Delivery add(Delivery delivery) {
      if (delivery.limits != null || delivery.scheduled != null) {
        lease.force(DELIVERY_BYTES);
      } else if (!lease.take(DELIVERY_BYTES)) {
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
    public synchronized Pending takeUpTo(Object id) {
      return byId.containsKey(id) ? takeThrough(id) : NOTHING;
    }

    @Override
    public synchronized Pending takeAll() {
      closed = true;
      return takeThrough(null);
    }

    private Pending takeThrough(@Nullable Object last) {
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

    private void remove(Delivery delivery) {
      List<Delivery> copies = requireNonNull(byId.get(delivery.id));
      copies.remove(delivery);
      if (copies.isEmpty()) {
        byId.remove(delivery.id);
      }
      lease.give(DELIVERY_BYTES);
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

      private void end(Settlement outcome) {
        synchronized (Unsettled.this) {
          deliveries.forEach(Unsettled.this::remove);
        }
        deliveries.forEach(delivery -> delivery.end(outcome));
      }
    }
  }

  /** One message's stay with one consumer. */
  private final class Delivery {
    final Object id;
    final TrafficClass trafficClass;
    final @Nullable DeliveryLimits limits;
    final @Nullable ScheduledDelivery scheduled;
    final int earlierFailures;
    private final RegisteredConsumer consumer;
    private final long sentNanos = enforcer.nowNanos();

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
        int earlierFailures) {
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
      serviceNanos.addAndGet(consumer.finishWork(sentNanos, now));
      report(Settlement.FAILED, now);
      wasOutage = scheduled != null && scheduled.failed(id, isLast, now);
      return wasOutage;
    }

    /** Gives back all that it holds. The outcome is null if there never was a delivery. */
    void end(@Nullable Settlement outcome) {
      long now = enforcer.nowNanos();
      try {
        if (outcome != null && !(outcome == Settlement.FAILED && hasFailed)) {
          serviceNanos.addAndGet(consumer.finishWork(sentNanos, now));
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
