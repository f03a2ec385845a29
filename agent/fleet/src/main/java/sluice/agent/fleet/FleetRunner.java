package sluice.agent.fleet;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Collections;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.DetectedProviders;
import sluice.agent.runtime.FleetMembership;
import sluice.agent.telemetry.sample.Row;
import sluice.controller.broker.AdapterServices;
import sluice.controller.broker.BrokerController;
import sluice.controller.budget.BudgetLease;
import sluice.controller.control.AgentState;
import sluice.controller.fleet.FleetMember;
import sluice.controller.loop.Adjustment;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.enforcement.thread.DaemonThreads;
import sluice.enforcement.thread.StepThread;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.Metric;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.fleet.FleetServices;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.host.Printable;

/**
 * Runs this agent's part in a fleet. It gives a {@link FleetMember} its thread, its broker and its
 * control connections.
 */
public final class FleetRunner implements FleetMembership {
  private static final int PLANS_AT_ONCE = 16;
  private static final int PERIODS_TO_MEET = 10;
  private static final int LINES_A_MINUTE = 20;
  private static final long LEAVE_TIMEOUT_SECONDS = 2;
  private static final long IDLE_SECONDS = 5;
  private static final long RETRY_NANOS = SECONDS.toNanos(5);

  private final AgentRuntime runtime;
  private final Enforcer enforcer;
  private final StepThread thread = new StepThread("fleet");
  private final ThreadPoolExecutor planThreads =
      new ThreadPoolExecutor(
          PLANS_AT_ONCE,
          PLANS_AT_ONCE,
          IDLE_SECONDS,
          SECONDS,
          new LinkedBlockingQueue<>(),
          work -> DaemonThreads.create("fleet-plan", work));
  private final CountDownLatch left = new CountDownLatch(1);
  private final ControlConnections connections;
  private volatile @Nullable FleetMember member;
  private volatile @Nullable ClassLoader hostLoader;
  private volatile boolean leaving;
  private long minuteNanos = System.nanoTime();
  private int lines;

  // Only the thread uses these.

  private @Nullable BrokerController controller;
  private @Nullable Object broker;
  private long shown;

  private FleetRunner(AgentRuntime runtime) {
    this.runtime = runtime;
    enforcer = runtime.enforcer;
    connections = new ControlConnections(runtime, this::received);
    planThreads.allowCoreThreadTimeOut(true);
  }

  public static FleetMembership create(AgentRuntime runtime) {
    FleetRunner runner = new FleetRunner(runtime);
    runtime.enforcer.onFleetDemand(runner.thread::signal);
    runner.thread.start(runner::step);
    return runner;
  }

  @Override
  public void follow(PolicySnapshot file) {
    if (file.fleet != null && !file.fleet.has(enforcer.node())) {
      runtime.log.once(
          "fleet name",
          "this agent's name is "
              + Printable.quoted(enforcer.node())
              + ", which the fleet does not list, so it takes no part; set the option name=");
    }
    thread.signal();
  }

  @Override
  public boolean redirect(Object connection, Object subscription) {
    FleetMember present = member;
    return present != null && present.redirect(connection, subscription);
  }

  @Override
  public void leave() throws InterruptedException {
    leaving = true;
    thread.signal();
    boolean unused = left.await(LEAVE_TIMEOUT_SECONDS, SECONDS);
  }

  private long step() {
    PolicySnapshot file = enforcer.snapshot();
    FleetSettings fleet = file.fleet;
    String node = enforcer.node();
    boolean ends = leaving;
    try {
      FleetMember present = member;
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
      runtime.log.fault("the fleet", fault);
      return RETRY_NANOS;
    } finally {
      if (ends) {
        thread.end();
        planThreads.shutdown();
        left.countDown();
      }
    }
  }

  private long takePart(PolicySnapshot file, FleetSettings fleet, String node)
      throws ReflectiveOperationException {
    FleetMember present = member;
    if (present == null) {
      present =
          new FleetMember(
              node,
              enforcer,
              Sensor.of(new Metric(Metric.Kind.CPU, "", ""), enforcer),
              connections::send,
              this::runPlan,
              this::onAdjustment);
      member = present;
      present.tell(ownState());
    }

    BrokerController running = runningBroker();
    boolean isBroker = fleet.brokers.containsKey(node);
    DetectedProviders.Host application = runtime.providers.client();
    connections.follow(
        fleet,
        node,
        running != null
            ? requireNonNull(broker).getClass()
            : isBroker || application == null ? null : application.type());
    long sleepNanos = present.step(file, fleet, isBroker ? running : null);
    if (shown != present.periods()) {
      shown = present.periods();
      present.tell(ownState());
      runtime.log.health.showFleet(FleetRows.of(present, fleet));
      String failure = connections.failure();
      String trouble =
          failure.isEmpty()
              ? null
              : "cannot reach the fleet's control topic, and keeps trying: " + failure;
      report("fleet", trouble);
      report("fleet limit", present.periods() < PERIODS_TO_MEET ? null : stoppedLimit(present));
    }
    return sleepNanos;
  }

  private void report(String subject, @Nullable String trouble) {
    if (runtime.log.health.trouble(subject, trouble) && trouble != null) {
      say(trouble);
    }
  }

  private static @Nullable String stoppedLimit(FleetMember member) {
    for (BudgetLease lease : member.leases()) {
      Policy policy = lease.budget().policy;
      if (policy != null && lease.isStopped()) {
        return "the messages of policy "
            + Printable.quoted(policy.name)
            + " wait until broker "
            + Printable.quoted(lease.budget().coordinator)
            + " is heard, since its in-flight limit is less than one for each broker";
      }
    }
    return null;
  }

  private AgentState ownState() {
    Row own = runtime.log.health.member(enforcer.node(), enforcer.hasFailed());
    return new AgentState(own.text("release"), own.text("policy"), own.text("problem"));
  }

  /**
   * The broker, if one is running. Each adapter implements {@link ManagedBroker} in its own package
   * {@code fleet}, which is first loaded here.
   */
  private @Nullable BrokerController runningBroker() throws ReflectiveOperationException {
    DetectedProviders.Host host = runtime.providers.broker();
    Object latest = host == null ? null : host.instance();
    Class<?> ofAdapter = host == null ? null : host.type();
    if (latest != broker && latest != null && ofAdapter != null) {
      closeBroker();
      String name =
          ofAdapter.getName().replaceFirst("\\.adapter\\..*", ".adapter.fleet.FleetAdapter");
      FleetServices services =
          new AdapterServices(probeThreads(ofAdapter.getClassLoader().getParent()));
      ManagedBroker adapter =
          Class.forName(name, true, ofAdapter.getClassLoader())
              .asSubclass(ManagedBroker.class)
              .getConstructor(Object.class, FleetServices.class)
              .newInstance(latest, services);
      controller = new BrokerController(adapter, services);
      broker = latest;
      hostLoader = latest.getClass().getClassLoader();
    }
    return controller != null && controller.broker.isRunning() ? controller : null;
  }

  /** A pool in which each task gets a thread at once, with the broker's context class loader. */
  private static ExecutorService probeThreads(@Nullable ClassLoader ofBroker) {
    return new ThreadPoolExecutor(
        0,
        Integer.MAX_VALUE,
        IDLE_SECONDS,
        SECONDS,
        new SynchronousQueue<>(),
        work -> {
          Thread probe = DaemonThreads.create("fleet-probe", work);
          if (ofBroker != null) {
            probe.setContextClassLoader(ofBroker);
          }
          return probe;
        });
  }

  private void quit() {
    FleetMember present = member;
    member = null;
    runtime.log.health.showFleet(Collections.emptyList());
    runtime.log.health.trouble("fleet", null);
    runtime.log.health.trouble("fleet limit", null);
    connections.close();
    if (present != null) {
      present.leave();
    }
    closeBroker();
  }

  private void closeBroker() {
    BrokerController open = controller;
    controller = null;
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
    FleetMember present = member;
    if (present != null) {
      present.receive(text);
      thread.signal();
    }
  }

  private void onAdjustment(Adjustment adjustment) {
    runtime.log.health.decided(adjustment);
    if (adjustment.type != Adjustment.Type.SLICE) {
      say(adjustment.reason);
    }
  }

  /** Logs a line, unless there have been too many this minute. The report has all of them. */
  private synchronized void say(String words) {
    if (System.nanoTime() - minuteNanos > MINUTES.toNanos(1)) {
      minuteNanos = System.nanoTime();
      lines = 0;
    }
    if (++lines <= LINES_A_MINUTE) {
      runtime.log.say("fleet: " + words);
    }
  }
}
