package sluice.agent.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import sluice.agent.bootstrap.AgentOptions;

/** Reads the text after {@code -javaagent:sluice-agent.jar=}. */
public final class OptionsTarget {
  private OptionsTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    accepts(input);
  }

  static boolean accepts(byte[] input) {
    AgentOptions options = new AgentOptions(new String(input, UTF_8));
    if (options.problem == null ? options.policy.isEmpty() : options.problem.lines().count() != 1) {
      throw new AssertionError("options name a policy file, or are refused in one line");
    }
    return options.problem == null;
  }
}
