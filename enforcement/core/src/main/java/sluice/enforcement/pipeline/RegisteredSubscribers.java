package sluice.enforcement.pipeline;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import sluice.enforcement.cap.SubscriberRegistry;
import sluice.enforcement.cap.SubscriberSlot;
import sluice.spi.cap.CapExceededException;
import sluice.spi.cap.SubscriberSlots;
import sluice.spi.host.AgentServices;
import sluice.spi.host.DetachAction;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Keeps one broker's subscribers in the {@link SubscriberRegistry}, until they leave or Sluice
 * detaches.
 */
final class RegisteredSubscribers<K> implements SubscriberSlots<K>, DetachAction {
  private final SubscriberRegistry subscribers;
  private final AgentServices agent;
  private final Map<K, SubscriberSlot> slots = new ConcurrentHashMap<>();
  private volatile boolean filled;

  RegisteredSubscribers(SubscriberRegistry subscribers, AgentServices agent) {
    this.subscribers = subscribers;
    this.agent = agent;
  }

  @Override
  public void fillOnce(Runnable action) {
    if (!filled) {
      synchronized (this) {
        if (!filled) {
          try {
            action.run();
          } finally {
            filled = true;
            agent.onDetach(this);
          }
        }
      }
    }
  }

  @Override
  public void found(K key, Client client, List<Address> addresses, BooleanSupplier isPresent) {
    keep(key, subscribers.readmit(client, addresses));
    if (!isPresent.getAsBoolean()) {
      leave(key);
    }
  }

  @Override
  public boolean admit(K key, Client client, List<Address> addresses, boolean returns)
      throws CapExceededException {
    return !slots.containsKey(key)
        && keep(
            key,
            returns
                ? subscribers.readmit(client, addresses)
                : subscribers.admit(client, addresses));
  }

  @Override
  public void leave(K key) {
    SubscriberSlot slot = slots.remove(key);
    if (slot != null) {
      slot.leave();
    }
  }

  @Override
  public synchronized void clear() {
    filled = false;
    slots.keySet().forEach(this::leave);
  }

  @Override
  public boolean handBack() {
    clear();
    return true;
  }

  private boolean keep(K key, SubscriberSlot slot) {
    boolean isNew = slots.putIfAbsent(key, slot) == null;
    if (!isNew) {
      slot.leave();
    }
    return isNew;
  }
}
