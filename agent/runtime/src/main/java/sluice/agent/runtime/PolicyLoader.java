package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.file.Path;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Enforcer;
import sluice.enforcement.PolicyUsage;
import sluice.enforcement.thread.StepThread;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.PolicyException;
import sluice.policy.parser.PolicyOutline;
import sluice.policy.watch.PolicyWatcher;

/** Keeps the last valid version of the policy file in force, and logs each reload and rejection. */
final class PolicyLoader implements PolicyWatcher.Listener {
  private static final long RETRY_NANOS = SECONDS.toNanos(1);

  final Path file;
  private final Enforcer enforcer;
  private final AgentLog log;
  private final ShaperChainBuilder shapers;
  private final Supplier<FleetMembership> newMembership;
  private final UnsupportedFeatures unsupported;
  private final Overrides overrides;
  private final PolicyWatcher watcher;
  private final Runnable periodicChecks;
  private final ConditionThread conditions;
  private final ControlLoopThreads controlLoopThreads;
  private final StepThread thread = new StepThread("policy");
  private volatile boolean started;
  private volatile @Nullable PolicySnapshot inForce;
  private @Nullable PolicyOutline outline;
  private volatile String problem = "";
  private volatile @Nullable FleetMembership fleet;

  /**
   * Creates a loader whose thread also runs {@code periodicChecks}. It wakes often enough that
   * these need no thread of their own.
   */
  PolicyLoader(
      Path file,
      Enforcer enforcer,
      AgentLog log,
      ShaperChainBuilder shapers,
      UnsupportedFeatures unsupported,
      Overrides overrides,
      Supplier<FleetMembership> newMembership,
      Runnable periodicChecks) {
    this.log = log;
    this.shapers = shapers;
    this.unsupported = unsupported;
    this.overrides = overrides;
    this.newMembership = newMembership;
    this.periodicChecks = periodicChecks;
    this.file = file;
    this.enforcer = enforcer;
    this.conditions = new ConditionThread(enforcer, log);
    this.controlLoopThreads = new ControlLoopThreads(enforcer, log);
    this.watcher = new PolicyWatcher(file, this);
  }

  /** Loads the file now, without logging, and from then on watches it. */
  void start() {
    log.health.follows(file.toAbsolutePath().toString());
    watcher.load();
    started = true;
    thread.start(
        () -> {
          try {
            periodicChecks.run();
            return watcher.step(System.nanoTime());
          } catch (RuntimeException | Error fault) {
            log.once(
                "reload", "fault while reading " + file + "; the policy stays as it was: " + fault);
            return RETRY_NANOS;
          }
        });
  }

  void stop() throws InterruptedException {
    thread.stop();
    conditions.stop();
    controlLoopThreads.stop();
    if (fleet != null) {
      fleet.leave();
    }
  }

  @Nullable FleetMembership fleet() {
    return fleet;
  }

  boolean isLoaded() {
    return inForce != null;
  }

  /** Describes the policy in force. If there is none, gives the reason and the consequence. */
  String state(String consequence) {
    PolicySnapshot snapshot = inForce;
    return snapshot == null ? problem + " -- " + consequence : describe(snapshot, "loaded");
  }

  @Override
  public void loaded(PolicySnapshot snapshot) {
    try {
      shapers.prepare(snapshot);
    } catch (PolicyException rejection) {
      rejected(rejection);
      return;
    }
    String verb = isLoaded() ? "reloaded" : "loaded";
    String changes = outline == null ? "" : ": " + watcher.outline().changesSince(outline);
    outline = watcher.outline();
    PolicyUsage.of(enforcer).follow(snapshot);
    overrides.apply(snapshot, conditions::enforce);
    controlLoopThreads.follow(snapshot);
    if (fleet == null && snapshot.fleet != null) {
      fleet = newMembership.get();
    }
    if (fleet != null) {
      fleet.follow(snapshot);
    }
    inForce = snapshot;
    unsupported.loaded(snapshot, policy -> shapers.of(policy, 0).removes());
    log.health.noteChecksum(watcher.checksum());
    log.health.loaded(snapshot, "policy file " + verb + " (" + snapshot.summary() + ")" + changes);
    if (started) {
      log.say(describe(snapshot, verb) + changes);
    }
  }

  @Override
  public void rejected(PolicyException rejection) {
    problem = String.valueOf(rejection.getMessage());
    log.health.rejected(problem);
    if (started) {
      log.warn(
          problem
              + " -- "
              + (isLoaded() ? "keeping the last good policy" : "still running unmanaged"));
    }
  }

  private String describe(PolicySnapshot snapshot, String verb) {
    return "policy file " + file + " " + verb + " (" + snapshot.summary() + ")";
  }
}
