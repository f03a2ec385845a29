package sluice.agent.cli;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNull;

import java.io.File;
import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.net.URISyntaxException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Properties;
import java.util.stream.Stream;
import net.bytebuddy.agent.ByteBuddyAgent;
import picocli.CommandLine;
import picocli.CommandLine.ParameterException;
import sluice.agent.runtime.Order;
import sluice.policy.text.Printable;

/** Another JVM, reached through the Attach API. */
final class Target {
  private Target() {}

  /** Has the agent there carry out the order, prints its answer, and returns the exit status. */
  static int send(long pid, Order order, CommandLine console) {
    if (pid <= 0) {
      throw new ParameterException(console, "a PID is a positive number");
    }
    String problem;
    try {
      Properties answered = exchange(pid, order);
      if (order.succeededIn(answered)) {
        console.getOut().println(Printable.line(pid + ": " + order.answerIn(answered)));
        return 0;
      }
      problem = order.answerIn(answered);
    } catch (InvocationTargetException e) {
      problem =
          "cannot reach that JVM: "
              + requireNonNull(e.getCause()).getMessage()
              + ". Run this as its user; it must allow dynamic agents and be able to read this jar";
    } catch (IOException | ReflectiveOperationException | URISyntaxException e) {
      problem = String.valueOf(e.getMessage());
    }
    console.getErr().println(Printable.line(pid + ": " + problem));
    return 1;
  }

  private static Properties exchange(long pid, Order order)
      throws IOException, ReflectiveOperationException, URISyntaxException {
    requireJvm(pid);
    ByteBuddyAgent.AttachmentProvider.Accessor access =
        ByteBuddyAgent.AttachmentProvider.DEFAULT.attempt();
    if (!access.isAvailable()) {
      throw new IOException("this Java has no Attach API; run the command with a JDK");
    }
    Class<?> api = access.getVirtualMachineType();
    File jar = new File(Target.class.getProtectionDomain().getCodeSource().getLocation().toURI());
    Object jvm = api.getMethod("attach", String.class).invoke(null, String.valueOf(pid));
    try {
      loadAgent(api, jvm, jar, order);
      return (Properties) api.getMethod("getSystemProperties").invoke(jvm);
    } finally {
      api.getMethod("detach").invoke(jvm);
    }
  }

  private static void loadAgent(Class<?> api, Object jvm, File jar, Order order)
      throws ReflectiveOperationException {
    try {
      api.getMethod("loadAgent", String.class, String.class)
          .invoke(jvm, jar.getPath(), order.toString());
    } catch (InvocationTargetException e) {
      // Java 8 words success as "0" and later ones as "return code: 0"; each takes the other's for
      // an error.
      if (!String.valueOf(requireNonNull(e.getCause()).getMessage()).matches(".*\\b0")) {
        throw e;
      }
    }
  }

  /** On Linux an attach begins with SIGQUIT, which ends most processes that are not a JVM. */
  private static void requireJvm(long pid) throws IOException {
    if (!Files.isDirectory(Paths.get("/proc/self"))) {
      return;
    }
    Path maps = Paths.get("/proc", String.valueOf(pid), "maps");
    if (!Files.exists(maps)) {
      throw new IOException("no such process");
    }
    try (Stream<String> mapped = Files.lines(maps, ISO_8859_1)) {
      if (mapped.noneMatch(line -> line.contains("/libjvm."))) {
        throw new IOException("that process is not a JVM");
      }
    } catch (AccessDeniedException e) {
      throw new IOException("not allowed; run this as that process's user", e);
    }
  }
}
