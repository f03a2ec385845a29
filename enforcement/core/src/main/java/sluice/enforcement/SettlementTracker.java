package sluice.enforcement;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import org.jspecify.annotations.Nullable;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.dispatch.Settlement;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;

/**
 * Follows each message from its gate to its settlement, and tells listeners how it ended. While
 * there is no listener, nothing is recorded.
 */
public final class SettlementTracker {
  /** Roughly the heap that the record of one delivery takes. */
  private static final int DELIVERY_BYTES = 160;

  private static final Deliveries.Pending NOTHING = outcome -> {};

  /** Hears of each settlement once, perhaps under the provider's locks. It must not block. */
  public interface Listener {
    void settled(TrafficClass trafficClass, Settlement outcome, long inFlightNanos);
  }

  private final Enforcer enforcer;
  private final List<Listener> listeners = new CopyOnWriteArrayList<>();
  private volatile boolean wanted;

  SettlementTracker(Enforcer enforcer) {
    this.enforcer = enforcer;
  }

  /** Adds a listener, for the messages that are dispatched from now on. */
  public void listen(Listener listener) {
    listeners.add(listener);
    wanted = true;
  }

  public boolean areWanted() {
    return wanted;
  }

  public Deliveries newDeliveries() {
    return new Unsettled();
  }

  void dispatched(TrafficClass trafficClass, OutboundMessage message) {
    Unsettled deliveries = (Unsettled) message.deliveries();
    if (deliveries != null) {
      deliveries.add(message.id(), new Delivery(trafficClass, enforcer.nowNanos()));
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
    private final Map<Object, Deque<Delivery>> byId = new LinkedHashMap<>();

    /** Without memory for its record, the message goes untracked. */
    synchronized void add(Object id, Delivery delivery) {
      if (lease.take(DELIVERY_BYTES)) {
        byId.computeIfAbsent(id, key -> new ArrayDeque<>(1)).add(delivery);
      }
    }

    @Override
    public synchronized Pending take(Object id) {
      Deque<Delivery> copies = byId.get(id);
      if (copies == null) {
        return NOTHING;
      }
      if (copies.size() == 1) {
        byId.remove(id);
      }
      return pending(Collections.singletonList(copies.remove()));
    }

    @Override
    public synchronized Pending takeUpTo(Object id) {
      return byId.containsKey(id) ? takeThrough(id) : NOTHING;
    }

    @Override
    public synchronized Pending takeAll() {
      return takeThrough(null);
    }

    private Pending takeThrough(@Nullable Object last) {
      List<Delivery> taken = new ArrayList<>();
      for (Iterator<Map.Entry<Object, Deque<Delivery>>> each = byId.entrySet().iterator();
          each.hasNext(); ) {
        Map.Entry<Object, Deque<Delivery>> entry = each.next();
        boolean isLast = entry.getKey().equals(last);
        taken.addAll(entry.getValue());
        each.remove();
        if (isLast) {
          break;
        }
      }
      return pending(taken);
    }

    private Pending pending(List<Delivery> taken) {
      lease.give((long) taken.size() * DELIVERY_BYTES);
      AtomicBoolean open = new AtomicBoolean(true);
      return outcome -> {
        if (open.getAndSet(false)) {
          taken.forEach(delivery -> report(delivery, outcome));
        }
      };
    }
  }

  private void report(Delivery delivery, Settlement outcome) {
    long inFlightNanos = enforcer.nowNanos() - delivery.sentNanos;
    for (Listener listener : listeners) {
      try {
        listener.settled(delivery.trafficClass, outcome, inFlightNanos);
      } catch (RuntimeException | Error fault) {
        enforcer.faults.fault("settling", fault);
      }
    }
  }

  private static final class Delivery {
    final TrafficClass trafficClass;
    final long sentNanos;

    Delivery(TrafficClass trafficClass, long sentNanos) {
      this.trafficClass = trafficClass;
      this.sentNanos = sentNanos;
    }
  }
}
