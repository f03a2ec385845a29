package sluice.enforcement;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import sluice.enforcement.permit.HandlerCall;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** A session's thread in a {@link Simulation}: it has one message in hand at a time. */
final class Listener implements HandlerCall.Holder {
  /** From the end of one call until the session has its next message. */
  long gapNanos = 200_000;

  long costMillis;
  int backlog;
  int handled;
  long busyNanos;
  boolean parked;
  boolean lapsed;
  Address replyTo;
  HandlerCall call;

  private final Simulation simulation;
  private final Client client;
  private final Address address;
  private final CallerGate gate;
  private boolean atGate;

  Listener(Simulation simulation, String client, String queue) {
    this.simulation = simulation;
    this.client = new Client.Builder(client).user(client).build();
    this.address = queue(queue);
    this.gate =
        new CallerGate(
            simulation.enforcer,
            () -> simulation.after(simulation.wakeDelayNanos.getAsLong(), this::wake));
  }

  static Address queue(String name) {
    return Address.of(Address.Kind.QUEUE, name);
  }

  /** A backlog that never runs out. */
  Listener flood(long costMillis) {
    return offer(Integer.MAX_VALUE, costMillis);
  }

  /** One message, whose call lasts until the test ends it. */
  Listener hold() {
    return offer(1, Long.MAX_VALUE);
  }

  Listener offer(int messages, long costMillis) {
    this.costMillis = costMillis;
    backlog += messages;
    if (backlog == messages) {
      ask();
    }
    return this;
  }

  boolean isRunning() {
    return backlog > 0 && !atGate && (call == null || !call.mustWait());
  }

  void finish() {
    if (call != null) {
      call.end();
    }
    handled++;
    atGate = --backlog > 0;
    call = null;
    if (atGate) {
      simulation.after(gapNanos, this::ask);
    }
  }

  @Override
  public boolean isParked() {
    return parked;
  }

  @Override
  public boolean hasLapsed(long nowNanos) {
    return lapsed;
  }

  @Override
  public Address replyTo() {
    return replyTo;
  }

  private void ask() {
    TrafficClass trafficClass = gate.classify(Operation.SUBSCRIBE, client, address, new Plain());
    call = gate.needsPermit(trafficClass) ? gate.call(trafficClass, address, this) : null;
    atGate = true;
    if (call == null) {
      begin();
    } else {
      wake();
    }
  }

  private void wake() {
    if (atGate && call != null && call.isOutdated()) {
      ask();
    } else if (atGate && call != null && !call.mustWait()) {
      begin();
    }
  }

  private void begin() {
    atGate = false;
    if (costMillis != Long.MAX_VALUE) {
      long nanos = MILLISECONDS.toNanos(costMillis);
      simulation.after(
          nanos,
          () -> {
            busyNanos += nanos;
            finish();
          });
    }
  }
}
