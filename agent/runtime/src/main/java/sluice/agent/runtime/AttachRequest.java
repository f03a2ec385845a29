package sluice.agent.runtime;

import java.util.Properties;
import org.jspecify.annotations.Nullable;
import sluice.agent.bootstrap.AgentOptions;
import sluice.spi.host.Printable;

/**
 * A request from the {@code attach} or {@code detach} command to the agent in another JVM. The
 * Attach API returns nothing, so the answer is left in a system property for a few seconds.
 */
public final class AttachRequest {
  private static final String PREFIX = "sluice.answer.";
  private static final String SUCCESS = "ok ";
  private static final long KEPT_MILLIS = 5000;

  /** Null for a detach. */
  public final @Nullable AgentOptions options;

  /** The system property for the answer; null if nobody waits for one. */
  private final @Nullable String property;

  private AttachRequest(@Nullable AgentOptions options, @Nullable String property) {
    this.options = options;
    this.property = property;
  }

  /** Creates a request to attach with these options, or to detach if they are null. */
  public static AttachRequest of(@Nullable AgentOptions options) {
    return new AttachRequest(options, PREFIX + System.nanoTime());
  }

  /**
   * Undoes {@link #toString}. Other text, as from {@code jcmd}, is read as the options of the
   * {@code -javaagent} flag.
   */
  public static AttachRequest parse(String text) {
    if (!text.startsWith(PREFIX)) {
      return new AttachRequest(new AgentOptions(text), null);
    }
    String[] parts = text.split("\n", 3);
    return new AttachRequest(
        parts.length < 3 ? null : new AgentOptions(parts[2], parts[1]), parts[0]);
  }

  public void answer(boolean success, String text, AgentRuntime runtime) {
    runtime.log.say(text);
    String key = property;
    if (key != null) {
      System.setProperty(key, (success ? SUCCESS : "") + text);
      runtime.after(KEPT_MILLIS, () -> System.clearProperty(key));
    }
  }

  public boolean succeededIn(Properties ofTarget) {
    return ofTarget.getProperty(property, "").startsWith(SUCCESS);
  }

  public String answerIn(Properties ofTarget) {
    String answer = ofTarget.getProperty(property, "no answer; see that JVM's standard error");
    return succeededIn(ofTarget) ? answer.substring(SUCCESS.length()) : answer;
  }

  @Override
  public String toString() {
    return property
        + (options == null ? "" : "\n" + Printable.line(options.name) + "\n" + options.policy);
  }
}
