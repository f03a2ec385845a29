package sluice.controller.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import sluice.controller.law.PaceLaw;
import sluice.enforcement.Enforcer;
import sluice.enforcement.feedback.Bottleneck;
import sluice.enforcement.feedback.Round;
import sluice.policy.model.Rate;

/** Runs {@code dispatch: auto}. */
final class PaceLoop implements Loop {
  private static final long PERIOD_NANOS = MILLISECONDS.toNanos(20);

  /** The rate saws a few percent up and down all the time, so only a larger move is told. */
  private static final double NOTABLE = 1.2;

  private final Enforcer enforcer;
  private final Consumer<Adjustment> tell;
  private final Map<Bottleneck, Pipe> pipes = new HashMap<>();

  PaceLoop(Enforcer enforcer, Consumer<Adjustment> tell) {
    this.enforcer = enforcer;
    this.tell = tell;
  }

  @Override
  public long step(long nowNanos) {
    Collection<Bottleneck> all = enforcer.bottlenecks();
    pipes.keySet().retainAll(all);
    long sleep = NO_WORK;
    for (Bottleneck bottleneck : all) {
      Round round = bottleneck.look(nowNanos);
      if (round != null) {
        decide(
            bottleneck, pipes.computeIfAbsent(bottleneck, unused -> new Pipe()), round, nowNanos);
        sleep = PERIOD_NANOS;
      }
    }
    return sleep;
  }

  @Override
  public void letGo(long nowNanos) {
    enforcer
        .bottlenecks()
        .forEach(each -> each.pace(Rate.AUTO.perSecond, Rate.AUTO.perSecond, nowNanos));
  }

  private void decide(Bottleneck bottleneck, Pipe pipe, Round round, long nowNanos) {
    PaceLaw next = pipe.law.after(round);
    if (next == pipe.law) {
      return;
    }
    pipe.law = next;

    bottleneck.pace(next.rate(), next.capacity(), nowNanos);
    if (Math.max(next.rate() / pipe.told, pipe.told / next.rate()) >= NOTABLE) {
      pipe.told = next.rate();
      tell.accept(
          new Adjustment(Adjustment.Type.RATE, bottleneck.name, next.rate(), next.reason())
              .from("samples", round.samples)
              .from("queue-ms", 1e3 * round.lateQueue)
              .from("round-trip-ms", 1e3 * round.roundTrip)
              .from("sent-bytes/s", round.sendRate())
              .from("delivered-bytes/s", round.deliveryRate()));
    }
  }

  private static final class Pipe {
    PaceLaw law = new PaceLaw(Bottleneck.FIRST_RATE);
    double told = Bottleneck.FIRST_RATE;
  }
}
