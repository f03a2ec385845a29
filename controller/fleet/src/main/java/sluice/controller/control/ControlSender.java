package sluice.controller.control;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import sluice.policy.model.FleetSettings;

/**
 * Sends this agent's control messages, each with its name, run, time and sequence number. One
 * thread makes all calls.
 */
public final class ControlSender {
  public final String node;
  public final String run = UUID.randomUUID().toString().substring(0, 13);
  private final LongSupplier clock;
  private final long startNanos;
  private final Consumer<ControlMessage> transport;
  private long sent;

  /** Creates a sender that hands each message to the given callback, which must not block. */
  public ControlSender(String node, LongSupplier clock, Consumer<ControlMessage> transport) {
    this.node = node;
    this.clock = clock;
    this.startNanos = clock.getAsLong();
    this.transport = transport;
  }

  public void send(FleetSettings fleet, String to, List<ControlRecord> records) {
    transport.accept(new ControlMessage(fleet.name, node, to, run, nowMillis(), ++sent, records));
  }

  /** The present time, by the clock that its messages carry. */
  public long nowMillis() {
    return NANOSECONDS.toMillis(clock.getAsLong() - startNanos);
  }
}
