package sluice.controller.loop;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.function.ToDoubleFunction;
import java.util.stream.Collectors;
import java.util.stream.DoubleStream;
import sluice.controller.law.CapLaw;
import sluice.controller.law.HoltWinters;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.enforcement.cap.CapCounter;
import sluice.enforcement.cap.CapUsage;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.AdaptiveCapSettings;
import sluice.policy.model.SubscriberCap;
import sluice.spi.host.Printable;

/**
 * The control loop that adapts each subscriber cap with a {@code control} to the load, and
 * forecasts demand. It asks the provider what waits, which may block.
 */
final class CapLoop implements ControlLoop {
  /**
   * The most load that a link counts for while the subscribers' messages do not pile up for it,
   * since it is then not why they get little.
   */
  private static final double FULL_WITH_OTHERS = 0.9;

  private static final int BEHIND_EACH = 2;

  /**
   * The scale-out signal ends only when the forecast is below this fraction of the cap, or it would
   * flap.
   */
  private static final double CALM = 0.9;

  private final Enforcer enforcer;
  private final Supplier<Sensor> cpuSensors;
  private final Consumer<Adjustment> listener;
  private final Map<CapCounter, Control> controls = new HashMap<>();

  CapLoop(Enforcer enforcer, Supplier<Sensor> cpuSensors, Consumer<Adjustment> listener) {
    this.enforcer = enforcer;
    this.cpuSensors = cpuSensors;
    this.listener = listener;
  }

  @Override
  public long step(long nowNanos) {
    List<CapCounter> caps = enforcer.subscribers.caps();
    controls.keySet().retainAll(caps);
    long sleep = NO_WORK;
    for (CapCounter cap : caps) {
      SubscriberCap rule = cap.rule();
      Control control = controls.get(cap);
      if (rule.control == null) {
        controls.remove(cap);
        continue;
      }
      if (control == null || !control.settings.equals(settingsOf(rule))) {
        control = new Control(cap, rule, rule.control, nowNanos);
        controls.put(cap, control);
      }
      sleep = Math.min(sleep, control.step(nowNanos));
    }
    return sleep;
  }

  @Override
  public void release(long nowNanos) {
    for (CapCounter cap : enforcer.subscribers.caps()) {
      cap.limitTo(Integer.MAX_VALUE);
      cap.forecast = 0;
      cap.scaleOut = false;
    }
  }

  private static String settingsOf(SubscriberCap rule) {
    return rule.when + " " + rule.max + " " + rule.control;
  }

  /**
   * The total bytes delivered, by link. It also brings the caps' counts of deliveries up to date.
   */
  private Map<String, Long> bytesByLink() {
    enforcer.metrics.settle();
    return enforcer.metrics.classes().stream()
        .filter(each -> each.side == JvmRole.BROKER)
        .collect(
            Collectors.toMap(each -> each.subject.link, each -> each.deliveredBytes, Long::sum));
  }

  private final class Control {
    final String settings;
    private final CapCounter cap;
    private final AdaptiveCapSettings given;
    private final Sensor cpu = cpuSensors.get();
    private CapLaw law;
    private HoltWinters demand;
    private Map<String, Long> bytes = bytesByLink();
    private long beganNanos;

    Control(CapCounter cap, SubscriberCap rule, AdaptiveCapSettings given, long nowNanos) {
      this.settings = settingsOf(rule);
      this.cap = cap;
      this.given = given;
      law = new CapLaw(given, rule.max, cap.limit());
      demand = new HoltWinters(given.seasonNanos / given.periodNanos);
      beganNanos = nowNanos;
      cap.takeUsage(nowNanos);
      cpu.readOrNaN(nowNanos);
    }

    long step(long nowNanos) {
      long left = beganNanos + given.periodNanos - nowNanos;
      if (left > 0) {
        return left;
      }
      double seconds = (double) (nowNanos - beganNanos) / 1e9;
      Map<String, Long> before = bytes;
      bytes = bytesByLink();
      beganNanos = nowNanos;
      CapUsage period = cap.takeUsage(nowNanos);
      double busy = cpu.readOrNaN(nowNanos);
      double linkLoad =
          isBehind(period) ? 1 : Math.min(FULL_WITH_OTHERS, fullest(period.links, before, seconds));
      move(period, (double) period.delivered / period.meanSubscribers / seconds, linkLoad, busy);
      forecast(period);
      return given.periodNanos;
    }

    private void move(CapUsage period, double rate, double linkLoad, double busy) {
      int was = cap.limit();
      law = law.after(period.meanSubscribers, rate, busy > linkLoad ? Math.min(1, busy) : linkLoad);
      cap.limitTo(law.cap());
      if (law.cap() != was || law.retuned()) {
        listener.accept(
            new Adjustment(Adjustment.Type.CAP, cap.rule().name, law.cap(), law.reason())
                .from("subscribers", period.meanSubscribers)
                .from("each-gets/s", rate)
                .from("target/s", given.target)
                .from("pipe-load", linkLoad)
                .from("cpu", busy)
                .from("model-serves", law.served()));
      }
    }

    private void forecast(CapUsage period) {
      demand = demand.after(period.demand);
      double peak =
          Math.max(period.demand, demand.peakWithin(given.horizonNanos / given.periodNanos));
      boolean was = cap.scaleOut;
      boolean is = peak > (was ? CALM : 1) * law.cap();
      cap.forecast = peak;
      cap.scaleOut = is;
      if (is != was) {
        listener.accept(
            new Adjustment(
                    Adjustment.Type.SCALE_OUT,
                    cap.rule().name,
                    is ? 1 : 0,
                    "demand is "
                        + (is ? "" : "no longer ")
                        + "expected to pass the subscriber cap "
                        + Printable.quoted(cap.rule().name))
                .from("demand", period.demand)
                .from("forecast", peak)
                .from("cap", law.cap()));
      }
    }

    /**
     * Whether the subscribers' messages pile up for a link or the dispatch capacity. Those of a
     * slow consumer, or under a limit, wait for something else.
     */
    private boolean isBehind(CapUsage period) {
      return period.meanSubscribers > 0
          && (double)
                  enforcer.gates.waitStatus().stream()
                      .filter(
                          waitStatus ->
                              waitStatus.forCapacity
                                  && enforcer.subscribers.counts(
                                      cap, waitStatus.client, waitStatus.address))
                      .mapToLong(waitStatus -> waitStatus.messages)
                      .sum()
              >= BEHIND_EACH * period.meanSubscribers;
    }

    /** The highest utilization among those links and the whole process. */
    private double fullest(Set<String> links, Map<String, Long> before, double seconds) {
      ToDoubleFunction<String> perSecond =
          linkName ->
              (double) (bytes.getOrDefault(linkName, 0L) - before.getOrDefault(linkName, 0L))
                  / seconds;
      return DoubleStream.concat(
              DoubleStream.of(
                  bytes.keySet().stream().mapToDouble(perSecond).sum() / enforcer.dispatchRate("")),
              links.stream()
                  .mapToDouble(link -> perSecond.applyAsDouble(link) / enforcer.dispatchRate(link)))
          .filter(use -> use > 0)
          .max()
          .orElse(0);
    }
  }
}
