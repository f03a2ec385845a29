package sluice.spi.cap;

import java.util.List;
import java.util.function.BooleanSupplier;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Tracks which of one broker's subscribers count toward the subscriber caps. Each has a slot, found
 * by the provider's key for it. A detach frees them all.
 */
public interface SubscriberSlots<K> {
  /**
   * Runs the action, which calls {@link #found}, once after each attach. Other callers wait for it.
   */
  void fillOnce(Runnable action);

  /**
   * Gives a slot to a subscriber that was there before Sluice. {@code isPresent} is checked
   * afterwards, since its leaving may just have been missed.
   */
  void found(K key, Client client, List<Address> addresses, BooleanSupplier isPresent);

  /**
   * Gives a subscriber a slot; false if it has one already. With {@code returns} it is one that
   * comes back, and is never refused.
   */
  boolean admit(K key, Client client, List<Address> addresses, boolean returns)
      throws CapExceededException;

  void leave(K key);

  void clear();
}
