package sluice.enforcement.application;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Importance;
import sluice.spi.application.ApplicationConnection;
import sluice.spi.application.GatedMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Sluice's state for one JMS connection of an application: its identity, and its queues of
 * background sends.
 */
final class ConnectionState implements ApplicationConnection {
  static final int OUTBOXES = Importance.LEVELS + 1;

  private static final int MOST_FAILING = 1000;

  final Client client;

  /** One for each importance and one for message groups; null unless open. */
  final AtomicReferenceArray<@Nullable Outbox> outboxes = new AtomicReferenceArray<>(OUTBOXES);

  /** The destinations where a background send has failed, and no send has worked since. */
  private final Set<Address> failing = ConcurrentHashMap.newKeySet(0);

  private final AtomicInteger stops = new AtomicInteger();
  private volatile boolean handsOff = true;

  ConnectionState(Client client) {
    this.client = client;
  }

  static ConnectionState of(GatedMessage message) {
    return ((EndpointState) message.endpoint()).connectionState;
  }

  @Override
  public void beforeClose() {
    endHandOffs(); // First, since an outbox that opens meanwhile looks at this afterwards.
    long since = System.nanoTime();
    for (int slot = 0; slot < OUTBOXES; slot++) {
      Outbox outbox = outboxes.get(slot);
      if (outbox != null) {
        outbox.leaveToClose(since + Outbox.PACED_FLUSH_NANOS);
      }
    }
  }

  @Override
  public void beforeStop() {
    stops.incrementAndGet();
  }

  @Override
  public void afterStop() {
    stops.decrementAndGet();
  }

  void sent(Address address) {
    if (!failing.isEmpty()) {
      failing.remove(address);
    }
  }

  void failed(Address address) {
    if (failing.add(address) && failing.size() > MOST_FAILING) {
      endHandOffs();
    }
  }

  void endHandOffs() {
    handsOff = false;
  }

  boolean handsOffTo(Address address) {
    return handsOff && (failing.isEmpty() || !failing.contains(address));
  }

  boolean mayOpenOutbox() {
    return handsOff && stops.get() == 0;
  }
}
