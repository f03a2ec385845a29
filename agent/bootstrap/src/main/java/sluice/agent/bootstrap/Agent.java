package sluice.agent.bootstrap;

import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/**
 * The jar's entry points: for {@code -javaagent}, for an attach, and for the command line.
 *
 * <p>This package is all that the host's class path can see. It uses no lambda and no library, so a
 * JVM that never loads a provider loads only four classes of Sluice.
 */
public final class Agent {
  private static @Nullable ProviderWatch watch;

  private Agent() {}

  /**
   * Starts the agent from the {@code -javaagent} flag. Never throws, since that would stop the host
   * from starting.
   */
  public static synchronized void premain(
      @Nullable String arguments, Instrumentation instrumentation) {
    try {
      if (watch != null) {
        System.err.println("[sluice] a second -javaagent flag for Sluice is ignored");
        return;
      }

      AgentOptions options = new AgentOptions(arguments);
      if (options.problem != null) {
        System.err.println("[sluice] " + options.problem);
      }
      watch = new ProviderWatch(IsolatedLoader.ofOwnJar(), instrumentation);
      watch.install(options);
    } catch (Throwable fault) {
      System.err.println("[sluice] could not start, so traffic is unmanaged: " + fault);
    }
  }

  /** Handles a request to attach to, or detach from, a running JVM. */
  public static synchronized void agentmain(
      @Nullable String arguments, Instrumentation instrumentation) {
    try {
      if (watch == null) {
        watch = new ProviderWatch(IsolatedLoader.ofOwnJar(), instrumentation);
      }
      watch
          .isolated
          .loadClass("sluice.agent.DynamicAttach")
          .getMethod("handle", String.class, ProviderWatch.class)
          .invoke(null, arguments == null ? "" : arguments, watch);
    } catch (Throwable fault) {
      System.err.println("[sluice] could not attach or detach: " + fault);
    }
  }

  public static void main(String[] arguments) throws Exception {
    IsolatedLoader.ofOwnJar()
        .loadClass("sluice.agent.cli.Main")
        .getMethod("main", String[].class)
        .invoke(null, (Object) arguments);
  }
}
