package sluice.agent.bootstrap;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The agent's options, parsed from the text after {@code -javaagent:sluice-agent.jar=}. */
public final class AgentOptions {
  private static final String USAGE =
      "write -javaagent:sluice-agent.jar=qos.yaml or =policy=qos.yaml,name=NAME,on-error=exit";

  public final String policy;
  public final String name;
  public final boolean exitOnError;

  /** Why the options cannot be used, or null. */
  public final @Nullable String problem;

  /** Creates the options for an attach, which never stops its host. */
  public AgentOptions(String policy, String name) {
    this.policy = policy;
    this.name = name;
    this.exitOnError = false;
    this.problem = null;
  }

  public AgentOptions(@Nullable String text) {
    Map<String, String> given = new HashMap<>();
    String flaw = null;
    for (String option : (text == null ? "" : text).split(",", -1)) {
      int equals = option.indexOf('=');
      String key =
          equals < 0
              ? "policy"
              : option.substring(0, equals).trim().toLowerCase(Locale.ROOT).replace('_', '-');
      String value = option.substring(equals + 1).trim();
      if (!key.equals("policy") && !key.equals("name") && !key.equals("on-error")) {
        flaw = "unknown agent option '" + key + "'";
      } else if (!value.isEmpty() && given.put(key, value) != null) {
        flaw = "the agent option '" + key + "' is given twice";
      }
    }
    policy = given.getOrDefault("policy", "");
    name = given.getOrDefault("name", "");
    String onError = given.getOrDefault("on-error", "continue");
    exitOnError = onError.equalsIgnoreCase("exit");
    if (!exitOnError && !onError.equalsIgnoreCase("continue")) {
      flaw = "on-error is 'exit' or 'continue', not '" + onError + "'";
    } else if (flaw == null && policy.isEmpty()) {
      flaw = "no policy file is given";
    }
    problem = flaw == null ? null : flaw.replaceAll("\\p{Cc}", "?") + "; " + USAGE;
  }
}
