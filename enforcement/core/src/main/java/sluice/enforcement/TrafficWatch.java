package sluice.enforcement;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import sluice.spi.inspect.BrokerInspector;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * Gives a diagnosis its two views of the brokers: their queues, and the messages that pass the
 * gates. A fault in the listener is logged, and never reaches a gate.
 */
public final class TrafficWatch {
  private final EnforcementLog faults;
  private final Set<BrokerInspector> inspectors = Collections.newSetFromMap(new WeakHashMap<>());
  private volatile @Nullable TrafficListener listener;

  TrafficWatch(EnforcementLog faults) {
    this.faults = faults;
  }

  /** Adds an inspector, which is held weakly. */
  public synchronized void add(BrokerInspector inspector) {
    inspectors.add(inspector);
  }

  public synchronized List<BrokerInspector> inspectors() {
    return new ArrayList<>(inspectors);
  }

  /** Sets the one listener; null for none. */
  public void listen(@Nullable TrafficListener next) {
    listener = next;
  }

  public boolean isOn() {
    return listener != null;
  }

  void arrived(Client producer, Address address, MessageView message) {
    TrafficListener present = listener;
    try {
      if (present != null) {
        present.arrived(producer, address, message);
      }
    } catch (RuntimeException | Error fault) {
      faults.fault("diagnosing", fault);
    }
  }

  TrafficListener.@Nullable Outcome dispatched(
      Client consumer, Address address, MessageView message, long bytes, long waitedNanos) {
    TrafficListener present = listener;
    try {
      return present == null
          ? null
          : present.dispatched(consumer, address, message, bytes, waitedNanos);
    } catch (RuntimeException | Error fault) {
      faults.fault("diagnosing", fault);
      return null;
    }
  }
}
