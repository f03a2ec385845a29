package sluice.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.PrintWriter;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;
import sluice.agent.cli.remote.AttachedJvm;
import sluice.agent.runtime.AttachRequest;
import sluice.agent.telemetry.DiscoveryProperty;
import sluice.policy.parser.OverrideRequest;

/**
 * The base of {@code pause}, {@code override} and {@code resume}. They reach the agent as {@code
 * attach} does, so only those who may load code into the JVM can use them.
 */
abstract class IncidentCommand extends JvmCommand {
  /** The Attach API takes 1,024 bytes, and the path of this jar is among them. */
  private static final int MOST_BYTES = 700;

  @Parameters(
      arity = "0..1",
      paramLabel = "PID",
      description = "The JVM's process id; not needed if only one JVM of this user has Sluice.")
  @Nullable Long pid;

  @Option(names = "--queue", paramLabel = "NAME", description = "A queue's name or pattern.")
  @Nullable String queue;

  @Option(names = "--topic", paramLabel = "NAME", description = "A topic's name or pattern.")
  @Nullable String topic;

  private final Map<String, String> options = new LinkedHashMap<>();

  /** Adds an option to the request, unless it was left out. */
  final void add(String key, @Nullable String value) {
    if (value == null) {
      return;
    }
    // A script's unset variable must not widen the request to all messages.
    if (value.trim().isEmpty()) {
      throw wrongUsage("--" + key + " is empty");
    }
    options.put(key, value);
  }

  final boolean request(OverrideRequest.Action action, PrintWriter out) throws IOException {
    add("queue", queue);
    add("topic", topic);
    OverrideRequest request;
    try {
      request = new OverrideRequest(action, options);
    } catch (IllegalArgumentException e) {
      throw wrongUsage(String.valueOf(e.getMessage()));
    }
    if (request.encode().getBytes(UTF_8).length > MOST_BYTES) {
      throw wrongUsage(
          "The options have more than " + MOST_BYTES + " bytes; put that in the policy file");
    }
    send(target(), AttachRequest.toOverride(request), out);
    return true;
  }

  /** The one JVM that runs Sluice. Nothing is loaded into one that does not. */
  private long target() throws IOException {
    List<Long> running = new ArrayList<>();
    for (long each : givenOrFound(pid)) {
      try (AttachedJvm jvm = new AttachedJvm(each)) {
        if (jvm.properties().containsKey(DiscoveryProperty.PROPERTY)) {
          running.add(each);
        } else if (pid != null) {
          throw new IOException("Sluice is not running in that JVM; attach it first");
        }
      } catch (IOException failure) {
        throw about(each, failure);
      }
    }
    if (running.isEmpty()) {
      throw noneFound();
    }
    if (running.size() > 1) {
      throw wrongUsage("Sluice runs in several JVMs; give one of the PIDs " + running);
    }
    return running.get(0);
  }
}
