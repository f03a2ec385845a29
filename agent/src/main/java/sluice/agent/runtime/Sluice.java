package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.nio.file.Paths;
import org.jspecify.annotations.Nullable;
import sluice.agent.bootstrap.AgentOptions;
import sluice.enforcement.Enforcer;
import sluice.enforcement.thread.Daemons;
import sluice.enforcement.thread.StepThread;
import sluice.enforcement.thread.WakePool;

/** The JVM's one enforcer and policy file, started when the first broker is. */
public final class Sluice {
  private static final long EXIT_GRACE_SECONDS = 10;

  private static AgentOptions options = new AgentOptions(null);
  private static @Nullable Sluice instance;

  public final Enforcer enforcer;
  private final StepThread scheduler = new StepThread("scheduler");
  private final WakePool wakes = new WakePool();
  private @Nullable PolicyLoading policy;

  private Sluice() {
    enforcer = new Enforcer(options.name, System::nanoTime, scheduler::signal, wakes, Log::fault);
  }

  public static synchronized void configure(AgentOptions given) {
    options = given;
  }

  public static synchronized Sluice get() {
    if (instance == null) {
      instance = new Sluice();
    }
    return instance;
  }

  /** Loads the policy before the provider moves a message, and says so in one line. */
  public void providerStarting(String provider) {
    if (!start(provider) && options.exitOnError) {
      exit();
    }
  }

  private synchronized boolean start(String provider) {
    String outcome = options.exitOnError ? "stopping, as on-error=exit asks" : "running unmanaged";
    if (options.problem != null) {
      Log.once(provider, provider + " found, but the agent's options are wrong; " + outcome);
      return false;
    }
    if (policy == null) {
      policy = new PolicyLoading(Paths.get(options.policy), enforcer);
      scheduler.start(() -> Math.min(enforcer.step(), wakes.step(System.nanoTime())));
      policy.start();
      WaitSummary.printAtExit(enforcer);
    }
    Log.once(
        provider,
        provider
            + " found; "
            + policy.state(options.exitOnError ? outcome : outcome + " until it is mended"));
    return policy.isLoaded();
  }

  /**
   * A host's shutdown hook may wait for a lock that this thread holds, so a halt backs the exit.
   */
  private static void exit() {
    Daemons.create(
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
