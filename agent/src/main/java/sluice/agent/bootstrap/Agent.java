package sluice.agent.bootstrap;

import java.lang.instrument.Instrumentation;
import org.jspecify.annotations.Nullable;

/**
 * The jar's two entry points. This package is all that the host's class path can see.
 *
 * <p>It uses no lambda and no library, so a JVM that never loads a provider pays for four classes.
 */
public final class Agent {
  private static boolean installed;

  private Agent() {}

  /** Never throws, since that would stop the host from starting. */
  public static synchronized void premain(
      @Nullable String arguments, Instrumentation instrumentation) {
    try {
      if (installed) {
        System.err.println("[sluice] a second -javaagent flag for Sluice is ignored");
        return;
      }
      installed = true;
      AgentOptions options = new AgentOptions(arguments);
      if (options.problem != null) {
        System.err.println("[sluice] " + options.problem);
      }
      instrumentation.addTransformer(
          new ProviderWatch(IsolatedLoader.ofOwnJar(), instrumentation, options), true);
    } catch (Throwable fault) {
      System.err.println("[sluice] could not start, so traffic is unmanaged: " + fault);
    }
  }

  public static void main(String[] arguments) throws Exception {
    IsolatedLoader.ofOwnJar()
        .loadClass("sluice.agent.cli.Main")
        .getMethod("main", String[].class)
        .invoke(null, (Object) arguments);
  }
}
