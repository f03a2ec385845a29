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
  private final Consumer<Adjustment> listener;
  private final Map<BottleneckMeter, LinkState> links = new HashMap<>();

  PacingLoop(Enforcer enforcer, Consumer<Adjustment> listener) {
    this.enforcer = enforcer;
    this.listener = listener;
  }

  @Override
  public long step(long nowNanos) {
    Collection<BottleneckMeter> all = enforcer.bottlenecks();
    links.keySet().retainAll(all);
    long sleep = NO_WORK;
    for (BottleneckMeter bottleneck : all) {
      DeliveryRateSample sample = bottleneck.currentSample(nowNanos);
      if (sample != null) {
        decide(
            bottleneck,
            links.computeIfAbsent(bottleneck, unused -> new LinkState()),
            sample,
            nowNanos);
        sleep = PERIOD_NANOS;
      }
    }
    return sleep;
  }

  @Override
  public void release(long nowNanos) {
    enforcer
        .bottlenecks()
        .forEach(each -> each.pace(Rate.AUTO.perSecond, Rate.AUTO.perSecond, nowNanos));
  }

  private void decide(
      BottleneckMeter bottleneck, LinkState link, DeliveryRateSample sample, long nowNanos) {
    PacingLaw next = link.law.after(sample);
    if (next == link.law) {
      return;
    }
    link.law = next;

    bottleneck.pace(next.rate(), next.capacity(), nowNanos);
    if (Math.max(next.rate() / link.reportedRate, link.reportedRate / next.rate()) >= NOTABLE) {
      link.reportedRate = next.rate();
      listener.accept(
          new Adjustment(Adjustment.Type.RATE, bottleneck.name, next.rate(), next.reason())
              .from("samples", sample.samples)
              .from("queue-ms", 1e3 * sample.lateQueue)
              .from("round-trip-ms", 1e3 * sample.roundTrip)
              .from("sent-bytes/s", sample.sendRate())
              .from("delivered-bytes/s", sample.deliveryRate()));
    }
  }

  private static final class LinkState {
    PacingLaw law = new PacingLaw(BottleneckMeter.FIRST_RATE);
    double reportedRate = BottleneckMeter.FIRST_RATE;
  }
}
