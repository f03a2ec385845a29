package sluice.agent.fleet;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Collections;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Hosts;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Membership;
import sluice.agent.runtime.Sluice;
import sluice.controller.fleet.Member;
import sluice.controller.loop.Adjustment;
import sluice.controller.sensor.Sensor;
import sluice.controller.site.Site;
import sluice.enforcement.Enforcer;
import sluice.enforcement.thread.StepThread;
import sluice.policy.model.Fleet;
import sluice.policy.model.Metric;
import sluice.policy.model.Snapshot;
import sluice.policy.text.Printable;

/** Gives a fleet's {@link Member} its thread, its broker and its connections. */
public final class FleetRunner implements Membership {
  private static final int PLANS_AT_ONCE = 16;
  private static final int LINES_A_MINUTE = 20;
  private static final long LEAVE_PATIENCE_SECONDS = 2;
  private static final long RETRY_NANOS = SECONDS.toNanos(5);

  private final Enforcer enforcer = Sluice.get().enforcer;
  private final StepThread thread = new StepThread("fleet");
  private final ExecutorService planThreads = FleetThreads.atMost(PLANS_AT_ONCE, "fleet-plan");
  private final CountDownLatch left = new CountDownLatch(1);
  private final Hubs hubs = new Hubs(this::received);
  private volatile @Nullable Member member;
  private volatile @Nullable ClassLoader hostLoader;
  private volatile boolean leaving;
  private long minuteNanos = System.nanoTime();
  private int lines;

  // Only the thread uses these.
  private @Nullable Fleet joined;
  private @Nullable Site site;
  private @Nullable Object broker;
  private long shown;

  private FleetRunner() {}

  public static Membership create() {
    FleetRunner runner = new FleetRunner();
    runner.thread.start(runner::step);
    return runner;
  }

  @Override
  public void follow(Snapshot file) {
    if (file.fleet != null && !file.fleet.has(Sluice.node())) {
      Log.once(
          "fleet name",
          "this agent's name is "
              + Printable.quoted(Sluice.node())
              + ", which the fleet does not list, so it takes no part; set the option name=");
    }
    thread.signal();
  }

  @Override
  public boolean redirect(Object connection, Object subscription) {
    Member present = member;
    return present != null && present.redirect(connection, subscription);
  }

  @Override
  public void leave() throws InterruptedException {
    leaving = true;
    thread.signal();
    boolean unused = left.await(LEAVE_PATIENCE_SECONDS, SECONDS);
  }

  private long step() {
    Snapshot file = enforcer.snapshot();
    Fleet fleet = file.fleet;
    String node = Sluice.node();
    boolean ends = leaving;
    try {
      Member present = member;
      if (ends
          || fleet == null
          || !fleet.has(node)
          || (present != null && !present.node.equals(node))) {
        quit();
      }
      return ends || fleet == null || !fleet.has(node)
          ? Long.MAX_VALUE
          : takePart(file, fleet, node);
    } catch (ReflectiveOperationException | RuntimeException | Error fault) {
      Log.fault("the fleet", fault);
      return RETRY_NANOS;
    } finally {
      if (ends) {
        thread.end();
        planThreads.shutdown();
        left.countDown();
      }
    }
  }

  private long takePart(Snapshot file, Fleet fleet, String node)
      throws ReflectiveOperationException {
    Member present = member;
    if (present == null) {
      present =
          new Member(
              node,
              enforcer,
              Sensor.of(new Metric(Metric.Kind.CPU, "", ""), enforcer),
              hubs::send,
              this::runPlan,
              this::tell);
      member = present;
    }
    joined = fleet;
    Site running = runningSite();
    boolean isBroker = fleet.brokers.containsKey(node);
    Hosts.Host application = Hosts.client();
    hubs.follow(
        fleet,
        node,
        running != null
            ? requireNonNull(broker).getClass()
            : isBroker || application == null ? null : application.type());
    long sleepNanos = present.step(file, fleet, isBroker ? running : null);
    if (shown != present.periods()) {
      shown = present.periods();
      Log.HEALTH.showFleet(FleetRows.of(present, fleet));
      String failure = hubs.failure();
      String trouble =
          failure.isEmpty()
              ? null
              : "cannot reach the fleet's control topic, and keeps trying: " + failure;
      if (Log.HEALTH.trouble("fleet", trouble) && trouble != null) {
        say(trouble);
      }
    }
    return sleepNanos;
  }

  /** Each adapter has its own in its package {@code fleet}, which is loaded only now. */
  private @Nullable Site runningSite() throws ReflectiveOperationException {
    Hosts.Host host = Hosts.broker();
    Object latest = host == null ? null : host.instance();
    Class<?> ofAdapter = host == null ? null : host.type();
    if (latest != broker && latest != null && ofAdapter != null) {
      closeSite();
      String name =
          ofAdapter.getName().replaceFirst("\\.adapter\\..*", ".adapter.fleet.BrokerSite");
      site =
          Class.forName(name, true, ofAdapter.getClassLoader())
              .asSubclass(Site.class)
              .getConstructor(Object.class)
              .newInstance(latest);
      broker = latest;
      hostLoader = latest.getClass().getClassLoader();
    }
    return site != null && site.isRunning() ? site : null;
  }

  private void quit() {
    Member present = member;
    member = null;
    Log.HEALTH.showFleet(Collections.emptyList());
    Log.HEALTH.trouble("fleet", null);
    hubs.close();
    if (present != null && joined != null) {
      present.leave(joined);
    }
    closeSite();
  }

  private void closeSite() {
    Site open = site;
    site = null;
    broker = null;
    if (open != null) {
      open.close();
    }
  }

  private void runPlan(Runnable work) {
    planThreads.execute(
        () -> {
          Thread.currentThread().setContextClassLoader(hostLoader);
          work.run();
        });
  }

  private void received(String text) {
    Member present = member;
    if (present != null) {
      present.receive(text);
      thread.signal();
    }
  }

  private void tell(Adjustment adjustment) {
    Log.HEALTH.decided(adjustment);
    if (adjustment.type != Adjustment.Type.SLICE) {
      say(adjustment.reason);
    }
  }

  /** The report has all of them. */
  private synchronized void say(String words) {
    if (System.nanoTime() - minuteNanos > MINUTES.toNanos(1)) {
      minuteNanos = System.nanoTime();
      lines = 0;
    }
    if (++lines <= LINES_A_MINUTE) {
      Log.say("fleet: " + words);
    }
  }
}
