package sluice.agent.runtime;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import sluice.enforcement.cap.CapExceededException;
import sluice.enforcement.cap.SubscriberRegistry;
import sluice.enforcement.cap.SubscriberSlot;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Tracks which of one broker's subscribers count toward the subscriber caps. Each has a slot, found
 * by the provider's key for it. A detach frees them all.
 */
public final class SubscriberSlots<K> implements DetachCleanup.Action {
  private final SubscriberRegistry subscribers = AgentRuntime.get().enforcer.subscribers;
  private final Map<K, SubscriberSlot> slots = new ConcurrentHashMap<>();
  private volatile boolean filled;

  /**
   * Runs the action, which calls {@link #found}, once after each attach. Other callers wait for it.
   */
  public void fillOnce(Runnable action) {
    if (!filled) {
      synchronized (this) {
        if (!filled) {
          try {
            action.run();
          } finally {
            filled = true;
            DetachCleanup.add(this);
          }
        }
      }
    }
  }

  /**
   * Gives a slot to a subscriber that was there before Sluice. {@code isPresent} is checked
   * afterwards, since its leaving may just have been missed.
   */
  public void found(K key, Client client, List<Address> addresses, BooleanSupplier isPresent) {
    keep(key, subscribers.readmit(client, addresses));
    if (!isPresent.getAsBoolean()) {
      leave(key);
    }
  }

  /**
   * Gives a subscriber a slot; false if it has one already. With {@code returns} it is one that
   * comes back, and is never refused.
   */
  public boolean admit(K key, Client client, List<Address> addresses, boolean returns)
      throws CapExceededException {
    return !slots.containsKey(key)
        && keep(
            key,
            returns
                ? subscribers.readmit(client, addresses)
                : subscribers.admit(client, addresses));
  }

  public void leave(K key) {
    SubscriberSlot slot = slots.remove(key);
    if (slot != null) {
      slot.leave();
    }
  }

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
