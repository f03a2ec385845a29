package sluice.controller.loop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import sluice.controller.law.PacingLaw;
import sluice.enforcement.Enforcer;
import sluice.enforcement.feedback.BottleneckMeter;
import sluice.enforcement.feedback.DeliveryRateSample;
import sluice.policy.model.Rate;

/**
 * The control loop for {@code dispatch: auto}: it adjusts each such rate to what the network
 * carries.
 */
final class PacingLoop implements ControlLoop {
  private static final long PERIOD_NANOS = MILLISECONDS.toNanos(20);

  /**
   * The rate moves a few percent up and down all the time, so only a change by this factor is
   * reported.
   */
  private static final double NOTABLE = 1.2;

  private final Enforcer enforcer;
  private final Consumer<Adjustment> tell;
  private final Map<BottleneckMeter, Pipe> pipes = new HashMap<>();

  PacingLoop(Enforcer enforcer, Consumer<Adjustment> tell) {
    this.enforcer = enforcer;
    this.tell = tell;
  }

  @Override
  public long step(long nowNanos) {
    Collection<BottleneckMeter> all = enforcer.bottlenecks();
    pipes.keySet().retainAll(all);
    long sleep = NO_WORK;
    for (BottleneckMeter bottleneck : all) {
      DeliveryRateSample sample = bottleneck.look(nowNanos);
      if (sample != null) {
        decide(
            bottleneck, pipes.computeIfAbsent(bottleneck, unused -> new Pipe()), sample, nowNanos);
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

  private void decide(
      BottleneckMeter bottleneck, Pipe pipe, DeliveryRateSample sample, long nowNanos) {
    PacingLaw next = pipe.law.after(sample);
    if (next == pipe.law) {
      return;
    }
    pipe.law = next;

    bottleneck.pace(next.rate(), next.capacity(), nowNanos);
    if (Math.max(next.rate() / pipe.told, pipe.told / next.rate()) >= NOTABLE) {
      pipe.told = next.rate();
      tell.accept(
          new Adjustment(Adjustment.Type.RATE, bottleneck.name, next.rate(), next.reason())
              .from("samples", sample.samples)
              .from("queue-ms", 1e3 * sample.lateQueue)
              .from("round-trip-ms", 1e3 * sample.roundTrip)
              .from("sent-bytes/s", sample.sendRate())
              .from("delivered-bytes/s", sample.deliveryRate()));
    }
  }

  private static final class Pipe {
    PacingLaw law = new PacingLaw(BottleneckMeter.FIRST_RATE);
    double told = BottleneckMeter.FIRST_RATE;
  }
}
