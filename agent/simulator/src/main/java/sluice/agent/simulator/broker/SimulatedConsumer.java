package sluice.agent.simulator.broker;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.util.List;
import sluice.enforcement.RegisteredConsumer;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * A simulated message listener, which receives through a real gate and over simulated links. It
 * acknowledges each message after working on it.
 */
final class SimulatedConsumer {
  private static final int PREFETCH = 1000;
  private static final long ONE_WAY_NANOS = MICROSECONDS.toNanos(100);

  private final SimulatedQueue queue;
  private final SimulatedClock clock;
  private final List<SimulatedLink> links;
  private final ManagedConsumer managed;
  private final ConsumerGate gate;
  private int inFlight;
  private long freeAtNanos;

  SimulatedConsumer(SimulatedQueue queue, Client client, List<SimulatedLink> links) {
    this.queue = queue;
    this.clock = queue.agent.clock;
    this.links = links;
    managed = new RegisteredConsumer(queue.agent.enforcer, client, Operation.SUBSCRIBE);
    this.gate = managed.newGate(queue.trigger, () -> false, queue.undelivered);
  }

  /** Offers the message to this consumer, and returns whether it was dispatched. */
  boolean take(SimulatedQueueEntry entry) {
    entry.inFlight = inFlight;
    if (inFlight == PREFETCH || !gate.admit(queue.address, entry)) {
      return false;
    }
    inFlight++;
    SimulatedMessage message = entry.message;
    long now = clock.nowNanos();
    long transit = 0;
    for (SimulatedLink link : links) {
      transit = Math.max(transit, link.carry(message.wireBytes(), now));
    }
    long begins = Math.max(freeAtNanos, now + transit + ONE_WAY_NANOS);
    freeAtNanos = begins + message.traffic.workNanos;
    clock.after(
        begins - now, () -> message.statistics.delivered(clock.nowNanos() - message.dueNanos));
    clock.after(freeAtNanos + ONE_WAY_NANOS - now, this::acknowledged);
    return true;
  }

  private void acknowledged() {
    inFlight--;
    managed.consumed(1);
    queue.dispatch();
  }
}
