package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Enforcer;
import sluice.enforcement.WarmUp;
import sluice.enforcement.thread.StepThread;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.PolicyException;
import sluice.policy.watch.PolicyWatcher;

/** Keeps the last valid version of the policy file in force, and logs each reload and rejection. */
final class PolicyLoader implements PolicyWatcher.Listener {
  private static final long RETRY_NANOS = SECONDS.toNanos(1);

  final Path file;
  private final Enforcer enforcer;
  private final PolicyWatcher watcher;
  private final Runnable periodicChecks;
  private final ConditionThread conditions;
  private final ControlLoopThreads controlLoopThreads;
  private final StepThread thread = new StepThread("policy");
  private volatile boolean started;
  private boolean warmedUp;
  private volatile @Nullable PolicySnapshot inForce;
  private volatile String problem = "";
  private volatile @Nullable FleetMembership fleet;

  /**
   * Creates a loader whose thread also runs {@code periodicChecks}. It wakes often enough that
   * these need no thread of their own.
   */
  PolicyLoader(Path file, Enforcer enforcer, Runnable periodicChecks) {
    this.periodicChecks = periodicChecks;
    this.file = file;
    this.enforcer = enforcer;
    this.conditions = new ConditionThread(enforcer);
    this.controlLoopThreads = new ControlLoopThreads(enforcer);
    this.watcher = new PolicyWatcher(file, this);
  }

  /** Loads the file now, without logging, and from then on watches it. */
  void start() {
    Log.HEALTH.follows(file.toAbsolutePath().toString());
    watcher.load();
    started = true;
    thread.start(
        () -> {
          try {
            periodicChecks.run();
            warmUpOnce();
            return watcher.step(System.nanoTime());
          } catch (RuntimeException | Error fault) {
            Log.once(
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
      ShaperChainBuilder.prepare(snapshot);
    } catch (PolicyException rejection) {
      rejected(rejection);
      return;
    }
    String verb = isLoaded() ? "reloaded" : "loaded";
    conditions.enforce(snapshot);
    controlLoopThreads.follow(snapshot);
    if (fleet == null && snapshot.fleet != null) {
      fleet = AgentRuntime.newMembership();
    }
    if (fleet != null) {
      fleet.follow(snapshot);
    }
    inForce = snapshot;
    Log.HEALTH.loaded(snapshot, "policy file " + verb + " (" + snapshot.summary() + ")");
    if (started) {
      Log.say(describe(snapshot, verb));
    }
  }

  @Override
  public void rejected(PolicyException rejection) {
    problem = String.valueOf(rejection.getMessage());
    Log.HEALTH.rejected(problem);
    if (started) {
      Log.say(
          problem
              + " -- "
              + (isLoaded() ? "keeping the last good policy" : "still running unmanaged"));
    }
  }

  private void warmUpOnce() {
    if (!warmedUp && enforcer.gatesConsumers()) {
      warmedUp = true;
      WarmUp.run(Log::fault);
    }
  }

  private String describe(PolicySnapshot snapshot, String verb) {
    return "policy file " + file + " " + verb + " (" + snapshot.summary() + ")";
  }
}
