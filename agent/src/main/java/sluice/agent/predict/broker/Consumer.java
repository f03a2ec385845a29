package sluice.agent.predict.broker;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.util.List;
import sluice.enforcement.Flow;
import sluice.enforcement.window.Window;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;

/** A listener behind its gate and its wires, which acknowledges each message after its work. */
final class Consumer {
  private static final int PREFETCH = 1000;
  private static final long ONE_WAY_NANOS = MICROSECONDS.toNanos(100);

  private final Backlog backlog;
  private final Clockwork clock;
  private final List<Wire> way;
  private final Window window = new Window();
  private final Flow flow;
  private int inFlight;
  private long freeAtNanos;

  Consumer(Backlog backlog, Client client, List<Wire> way) {
    this.backlog = backlog;
    this.clock = backlog.machine.clock;
    this.way = way;
    this.flow =
        backlog.machine.enforcer.flow(
            client, Operation.SUBSCRIBE, backlog.source, window, () -> false, backlog.supply);
  }

  /** Whether the message went. */
  boolean take(Entry entry) {
    entry.inFlight = inFlight;
    if (inFlight == PREFETCH || !flow.admit(backlog.address, entry)) {
      return false;
    }
    inFlight++;
    Message message = entry.message;
    long now = clock.nowNanos();
    long transit = 0;
    for (Wire wire : way) {
      transit = Math.max(transit, wire.carry(message.wireBytes(), now));
    }
    long begins = Math.max(freeAtNanos, now + transit + ONE_WAY_NANOS);
    freeAtNanos = begins + message.traffic.workNanos;
    clock.after(begins - now, () -> message.score.delivered(clock.nowNanos() - message.dueNanos));
    clock.after(freeAtNanos + ONE_WAY_NANOS - now, this::acknowledged);
    return true;
  }

  private void acknowledged() {
    inFlight--;
    window.acknowledged(1, clock::nowNanos);
    backlog.dispatch();
  }
}
