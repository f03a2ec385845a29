package sluice.agent.runtime;

import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.BooleanSupplier;
import sluice.enforcement.cap.NoRoomException;
import sluice.enforcement.cap.Roll;
import sluice.enforcement.cap.Seat;
import sluice.policy.match.Address;
import sluice.policy.match.Client;

/**
 * The seats of one broker's subscribers, by the provider's key for each. A detach frees them all.
 */
public final class Seats<K> implements Leftovers.Leftover {
  private final Roll roll = Sluice.get().enforcer.roll;
  private final Map<K, Seat> seats = new ConcurrentHashMap<>();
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
            Leftovers.add(this);
          }
        }
      }
    }
  }

  /**
   * Seats one who was there before Sluice. Takes whether that still holds, since its leaving may
   * just have been missed.
   */
  public void found(K key, Client client, List<Address> addresses, BooleanSupplier isPresent) {
    keep(key, roll.readmit(client, addresses));
    if (!isPresent.getAsBoolean()) {
      leave(key);
    }
  }

  /** False if it has a seat already. Takes whether it comes back, and so is never refused. */
  public boolean admit(K key, Client client, List<Address> addresses, boolean returns)
      throws NoRoomException {
    return !seats.containsKey(key)
        && keep(key, returns ? roll.readmit(client, addresses) : roll.admit(client, addresses));
  }

  public void leave(K key) {
    Seat seat = seats.remove(key);
    if (seat != null) {
      seat.leave();
    }
  }

  public synchronized void clear() {
    filled = false;
    seats.keySet().forEach(this::leave);
  }

  @Override
  public boolean handBack() {
    clear();
    return true;
  }

  private boolean keep(K key, Seat seat) {
    boolean isNew = seats.putIfAbsent(key, seat) == null;
    if (!isNew) {
      seat.leave();
    }
    return isNew;
  }
}
