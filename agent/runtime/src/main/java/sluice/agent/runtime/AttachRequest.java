package sluice.agent.runtime;

import java.util.Properties;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.bootstrap.AgentOptions;
import sluice.policy.parser.OverrideRequest;
import sluice.spi.host.Printable;

/**
 * A command's request to the agent in another JVM, sent through the Attach API. That API returns
 * nothing, so the answer is left in a system property for a few seconds.
 *
 * <p>The text's first line names that property. Alone, it asks for a detach. Otherwise the agent's
 * name and the policy file follow. The JVM may run release 0.1.0, which knows nothing else. So a
 * request that it must not carry out has {@link #NEWER} in place of the file, which it refuses as a
 * file that does not exist.
 */
public final class AttachRequest {
  private static final String PREFIX = "sluice.answer.";
  private static final String RELEASE = ".release";
  private static final String SUCCESS = "ok ";
  private static final String NEWER = "(a request from a newer release of Sluice)";
  private static final String ATTACH = "ATTACH";
  private static final String TEMPORARY = "TEMPORARY";
  private static final long KEPT_MILLIS = 5000;

  /** Null unless it is an attach. */
  public final @Nullable AgentOptions options;

  /** Null unless it is a pause, an override or a resume; then {@link OverrideRequest#encode}. */
  public final @Nullable String override;

  /**
   * Whether it comes from a command that only watches for a while. Such an attach never replaces a
   * policy file, and such a detach ends only what such an attach began.
   */
  public final boolean isTemporary;

  /** The system property for the answer; null if nobody waits for one. */
  private final @Nullable String property;

  /** Whether release 0.1.0 must refuse it. */
  private final boolean isNewer;

  private AttachRequest(
      @Nullable AgentOptions options,
      @Nullable String override,
      @Nullable String property,
      boolean isNewer,
      boolean isTemporary) {
    this.isTemporary = isTemporary;
    this.options = options;
    this.override = override;
    this.property = property;
    this.isNewer = isNewer;
  }

  /** A request to attach. Release 0.1.0 would take a file's variables for plain text. */
  public static AttachRequest toAttach(AgentOptions options, boolean hasVariables) {
    return new AttachRequest(options, null, PREFIX + System.nanoTime(), hasVariables, false);
  }

  public static AttachRequest toDetach() {
    return new AttachRequest(null, null, PREFIX + System.nanoTime(), false, false);
  }

  /** A {@link #isTemporary temporary} attach with these options, or if they are null, its end. */
  public static AttachRequest temporary(@Nullable AgentOptions options) {
    return new AttachRequest(options, null, PREFIX + System.nanoTime(), true, true);
  }

  public static AttachRequest toOverride(OverrideRequest override) {
    return new AttachRequest(null, override.encode(), PREFIX + System.nanoTime(), true, false);
  }

  /**
   * Undoes {@link #toString}. Other text, as from {@code jcmd}, is read as the options of the
   * {@code -javaagent} flag.
   */
  public static AttachRequest parse(String text) {
    if (!text.startsWith(PREFIX)) {
      return new AttachRequest(new AgentOptions(text), null, null, false, false);
    }
    String[] parts = text.split("\n", 3);
    if (parts.length < 3 || !parts[2].equals(NEWER)) {
      return new AttachRequest(
          parts.length < 3 ? null : new AgentOptions(parts[2], parts[1]),
          null,
          parts[0],
          false,
          false);
    }
    String[] words = parts[1].split("\t", 3);
    boolean isTemporary = words[0].equals(TEMPORARY);
    if (!isTemporary && !words[0].equals(ATTACH)) {
      return new AttachRequest(null, parts[1], parts[0], true, false);
    }
    AgentOptions options = words.length == 3 ? new AgentOptions(words[2], words[1]) : null;
    return new AttachRequest(options, null, parts[0], true, isTemporary);
  }

  /** Leaves the answer for the command, with the release that gave it. */
  public void answer(boolean success, String text, AgentRuntime runtime) {
    if (!success) {
      runtime.log.warn(text);
    } else if (override == null) {
      runtime.log.say(text);
    }
    String key = property;
    if (key != null) {
      System.setProperty(key + RELEASE, Release.inWords());
      System.setProperty(key, (success ? SUCCESS : "") + text);
      runtime.after(
          KEPT_MILLIS, () -> Stream.of(key, key + RELEASE).forEach(System::clearProperty));
    }
  }

  public boolean succeededIn(Properties ofTarget) {
    return ofTarget.getProperty(property, "").startsWith(SUCCESS);
  }

  public String answerIn(Properties ofTarget) {
    String answer = ofTarget.getProperty(property);
    if (answer == null) {
      return "no answer; see that JVM's standard error";
    }
    if (isNewer && ofTarget.getProperty(property + RELEASE) == null) {
      return (options == null || isTemporary
              ? "that JVM's Sluice has no such command"
              : "that JVM's Sluice knows no variables in a policy file")
          + " -- nothing was changed";
    }
    return succeededIn(ofTarget) ? answer.substring(SUCCESS.length()) : answer;
  }

  /** Says which Sluice has answered, if it is not the one in this jar; else null. */
  public @Nullable String otherReleaseIn(Properties ofTarget) {
    // Only the first release does not name itself.
    String running = ofTarget.getProperty(property + RELEASE, "the first release of Sluice, 0.1.0");
    return ofTarget.getProperty(property) == null || running.equals(Release.inWords())
        ? null
        : "that JVM runs "
            + running
            + ", which it loaded first, and none of the code in this jar, "
            + Release.inWords()
            + "; only a restart of the JVM replaces it";
  }

  @Override
  public String toString() {
    if (options == null) {
      String command = isTemporary ? TEMPORARY : override;
      return property + (command == null ? "" : "\n" + command + "\n" + NEWER);
    }
    String name = Printable.line(options.name);
    return property
        + "\n"
        + (isNewer
            ? (isTemporary ? TEMPORARY : ATTACH)
                + "\t"
                + name
                + "\t"
                + Printable.line(options.policy)
                + "\n"
                + NEWER
            : name + "\n" + options.policy);
  }
}
