package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.instrument.Instrumentation;
import java.nio.file.Paths;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import sluice.agent.bootstrap.AgentOptions;
import sluice.agent.telemetry.Telemetry;
import sluice.enforcement.Enforcer;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.pipeline.Pipeline;
import sluice.enforcement.support.IdleSettings;
import sluice.enforcement.support.NamesInUse;
import sluice.enforcement.thread.DaemonThreads;
import sluice.enforcement.thread.StepThread;
import sluice.enforcement.thread.Timers;
import sluice.enforcement.thread.WakePool;
import sluice.enforcement.thread.Watchdog;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.OverrideRequest;
import sluice.spi.BrokerFeature;
import sluice.spi.host.AgentServices;
import sluice.spi.host.DetachAction;

/**
 * The running agent: the JVM's one enforcer, its policy file and its threads. It starts when the
 * first broker starts or the first connection opens.
 */
public final class AgentRuntime implements AgentServices {
  private static final long EXIT_GRACE_SECONDS = 10;

  private static final int MOST_HUNG_THREADS = 10;

  public final AgentLog log;
  public final Enforcer enforcer;
  public final Pipeline pipeline;
  public final DetachCleanup detachCleanup;
  public final DetectedProviders providers = new DetectedProviders();
  private final Instrumentation instrumentation;
  private final Function<AgentRuntime, FleetMembership> newMembership;
  private final ShaperChainBuilder shapers = new ShaperChainBuilder();
  private final Timers timers = new Timers();
  private final UnsupportedFeatures unsupported;
  private final Overrides overrides;
  private final IdleSettingsLog idleSettingsLog;
  private volatile AgentOptions options;

  private final StepThread scheduler = new StepThread("scheduler");

  /** Runs the work for which a provider has no thread of its own, such as drop scans. */
  private final WakePool background = new WakePool("sweep", scheduler::signal);

  private final WakePool wakes = new WakePool("wake", scheduler::signal);
  private final Watchdog watchdog = new Watchdog(scheduler, this::replaceScheduler);
  private volatile @Nullable PolicyLoader policy;

  /** The shutdown hook, which prints the summary. Null while no thread of Sluice's runs. */
  private @Nullable Thread atExit;

  private volatile @Nullable Telemetry telemetry;
  private boolean suspended;

  /**
   * Builds the runtime. No thread starts yet.
   *
   * @param newMembership called once a policy file has a fleet
   */
  public AgentRuntime(
      Instrumentation instrumentation,
      AgentOptions options,
      AgentLog log,
      UnsupportedFeatures unsupported,
      Function<AgentRuntime, FleetMembership> newMembership) {
    this.instrumentation = instrumentation;
    this.options = options;
    this.log = log;
    this.unsupported = unsupported;
    this.newMembership = newMembership;
    enforcer = new Enforcer(options.name, System::nanoTime, scheduler::signal, wakes, log);
    pipeline = new Pipeline(enforcer, shapers, timers, log, this);
    detachCleanup = new DetachCleanup(log);
    background.rest();
    overrides = new Overrides(log, timers::cancellable, this::caveatsOf);
    IdleSettings idleSettings = new IdleSettings(enforcer);
    idleSettingsLog = new IdleSettingsLog(idleSettings, log);
    log.health.runs(Release.version(), Release::build);
    log.health.findsIdleSettings(
        () -> idleSettings.find(log.health.policy(), log.health.sides()).values());
    log.health.takesOverrides(request -> overrides.handle(request, "asked for over JMX"));
  }

  @Override
  public void brokerStarting(Object broker, Class<?> ofAdapter, String product) {
    if (!unsupported.includes(product, BrokerFeature.FLEETS)) {
      providers.brokerStarts(broker, ofAdapter);
    }
    log.useLoggingOf(broker.getClass().getClassLoader());
    providerStarting(JvmRole.BROKER, product);
  }

  @Override
  public void brokerSeen(Object broker, Class<?> ofAdapter) {
    providers.brokerSeen(broker, ofAdapter);
  }

  @Override
  public void after(long millis, Runnable action) {
    timers.after(millis, action);
  }

  @Override
  public void execute(Runnable work) {
    background.execute(work);
  }

  @Override
  public void onDetach(DetachAction action) {
    detachCleanup.add(action);
  }

  /** Loads the policy before the provider moves a message, and logs one line about it. */
  public void providerStarting(JvmRole role, String provider) {
    log.health.started(role, provider);
    if (!start(provider) && options.exitOnError) {
      log.flush();
      exit();
    }
  }

  /**
   * Puts the given policy file in force, in place of any other. If no name is given, the agent
   * keeps the one that it has. Returns a description of what is in force.
   */
  public synchronized String attach(AgentOptions given) throws InterruptedException {
    boolean renames = !given.name.isEmpty() && !given.name.equals(options.name);
    options = new AgentOptions(given.policy, renames ? given.name : options.name);
    suspended = false;
    log.health.attached();
    enforcer.noteRunning();
    if (policy != null
        && (renames || !policy.file.toAbsolutePath().normalize().equals(Paths.get(given.policy)))) {
      overrides.applyBy(enforcer::apply);
      policy.stop();
      policy = null;
    }
    return load().state("running unmanaged until it is mended");
  }

  /**
   * Carries out a {@code pause}, {@code override} or {@code resume} command, and returns the
   * answer.
   *
   * @throws IllegalStateException if it cannot be carried out now
   */
  public String handle(OverrideRequest request) {
    return overrides.handle(request, "asked for by a command");
  }

  /** Lets all traffic pass, and stops watching the file, until the next {@link #attach}. */
  public synchronized void suspend() throws InterruptedException {
    suspended = true;
    if (policy != null) {
      policy.stop();
      policy = null;
      new ExitSummary(enforcer, log).print();
    }
    overrides.detach();
    enforcer.releaseAll();
    stopReporting();
    enforcer.metrics.clear();
  }

  /** Ends the threads, after {@link #suspend} and once the hooks are removed. */
  public synchronized void stop() throws InterruptedException {
    enforcer.settlements.abandonRecords();
    if (atExit != null) {
      scheduler.stop();
      wakes.rest();
      Runtime.getRuntime().removeShutdownHook(atExit);
      atExit = null;
    }
  }

  /** Takes no lock of this object's. */
  @Override
  public boolean redirect(Object connection, Object subscription) {
    PolicyLoader loaded = policy;
    FleetMembership fleet = loaded == null ? null : loaded.fleet();
    try {
      return fleet != null && fleet.redirect(connection, subscription);
    } catch (RuntimeException | LinkageError fault) {
      log.fault("redirecting a subscriber", fault);
      return false;
    }
  }

  private void stopReporting() throws InterruptedException {
    Telemetry running = telemetry;
    telemetry = null;
    if (running != null) {
      running.stop();
    }
  }

  private void shutDown() {
    new ExitSummary(enforcer, log).print();
    try {
      stopReporting();
      PolicyLoader loaded = policy;
      FleetMembership fleet = loaded == null ? null : loaded.fleet();
      if (fleet != null) {
        fleet.leave();
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    log.flush();
  }

  /** What a broker lacks of a new pause or override, and a hint if its name looks misspelt. */
  private List<String> caveatsOf(PolicySnapshot override) {
    List<String> caveats = unsupported.lackingFor(override);
    String advice = new NamesInUse(enforcer.metrics).adviceFor(override.policies.get(0).when);
    if (advice != null) {
      caveats.add("no traffic of that name has been seen, and " + advice);
    }
    return caveats;
  }

  private PolicyLoader load() {
    if (atExit == null) {
      atExit = DaemonThreads.create("summary", this::shutDown);
      wakes.keepWarm();
      scheduler.start(this::step);
      try {
        Runtime.getRuntime().addShutdownHook(atExit);
      } catch (IllegalStateException alreadyExiting) {
        // The first connection can be opened by a shutdown hook of the host's.
      }
    }
    if (policy == null) {
      enforcer.nameNode(options.name);
      policy =
          new PolicyLoader(
              Paths.get(options.policy),
              enforcer,
              log,
              shapers,
              unsupported,
              overrides,
              () -> newMembership.apply(this),
              this::checkPeriodically);
      policy.start();
      enforcer.noteRunning();
    }
    if (telemetry == null) {
      Telemetry fresh =
          new Telemetry(instrumentation, enforcer, log.health, () -> options.name, log::warn);
      fresh.start();
      telemetry = fresh;
    }
    return policy;
  }

  private long step() {
    return Math.min(
        enforcer.step(),
        Math.min(wakes.step(System.nanoTime()), background.step(System.nanoTime())));
  }

  /** Runs a few times a second, on the thread that watches the policy file. */
  private void checkPeriodically() {
    watchdog.look(System.nanoTime());
    Telemetry running = telemetry;
    if (running != null) {
      running.lookForCommands();
    }
    idleSettingsLog.step(System.nanoTime());
  }

  /**
   * Replaces a scheduler thread that hangs. The new thread serves timers and wake threads at once,
   * and later restarts the scheduler.
   */
  private void replaceScheduler(Throwable cause) {
    enforcer.giveUp(cause);
    if (!scheduler.replace(this::step, MOST_HUNG_THREADS)) {
      log.unmanaged("scheduler", "the scheduler keeps hanging, and is not restarted any more");
    }
  }

  private synchronized boolean start(String provider) {
    if (suspended) {
      return true;
    }
    String outcome = options.exitOnError ? "stopping, as on-error=exit asks" : "running unmanaged";
    if (options.problem != null) {
      log.unmanaged(
          provider,
          provider
              + " found, but the agent's options are wrong; "
              + outcome
              + ": "
              + options.problem);
      return false;
    }
    PolicyLoader loaded = load();
    String line =
        provider
            + " found; "
            + loaded.state(options.exitOnError ? outcome : outcome + " until it is mended");
    if (!loaded.isLoaded()) {
      log.once(provider, line);
    } else if (log.isFirstOn(provider)) {
      log.say(line);
    }
    return loaded.isLoaded();
  }

  /**
   * Ends the JVM. A host's shutdown hook may wait for a lock that this thread holds, so the JVM is
   * halted if the exit takes too long.
   */
  private static void exit() {
    DaemonThreads.create(
            "exit",
            () -> {
              try {
                SECONDS.sleep(EXIT_GRACE_SECONDS);
              } catch (InterruptedException e) {
                Thread.currentThread().interrupt();
              }
              Runtime.getRuntime().halt(1);
            })
        .start();
    System.exit(1);
  }
}
