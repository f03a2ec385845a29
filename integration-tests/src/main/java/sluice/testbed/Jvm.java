package sluice.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A child JVM whose output is kept. It is ended by its own handle, never by name. */
public final class Jvm implements AutoCloseable {
  private static final long PATIENCE_SECONDS = 60;

  private final Process process;
  private final Thread reader;
  private final List<String> lines = new ArrayList<>();
  private boolean ended;

  public Jvm(Path javaHome, List<String> arguments) throws IOException {
    this(Collections.emptyList(), javaHome, arguments);
  }

  /** Takes a command that becomes the JVM, such as {@code taskset}. */
  public Jvm(List<String> launcher, Path javaHome, List<String> arguments) throws IOException {
    this(
        new ProcessBuilder(
            Stream.of(
                    launcher,
                    Collections.singletonList(javaHome.resolve("bin").resolve("java").toString()),
                    arguments)
                .flatMap(List::stream)
                .collect(Collectors.toList())));
  }

  /** Takes any command, such as a script that starts a JVM. */
  public Jvm(ProcessBuilder builder) throws IOException {
    builder
        .redirectErrorStream(true)
        .environment()
        .keySet()
        .removeAll(Arrays.asList("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
    process = builder.start();
    reader = Threads.start("output", this::readOutput);
  }

  /** The home of the Java that runs this. */
  public static Path ownHome() {
    return Paths.get(System.getProperty("java.home"));
  }

  /** The packaged agent. */
  public static Path agentJar() {
    return Paths.get(System.getProperty("sluice.jar")).normalize();
  }

  /** Runs a command of the packaged agent to its end. */
  public static Jvm command(String... arguments) throws IOException, InterruptedException {
    List<String> all =
        new ArrayList<>(Arrays.asList("-XX:TieredStopAtLevel=1", "-jar", agentJar().toString()));
    Collections.addAll(all, arguments);
    Jvm jvm = new Jvm(ownHome(), all);
    jvm.awaitExit();
    return jvm;
  }

  /** Runs one of the JDK's diagnostic commands in it, and returns what that prints. */
  public List<String> diagnose(String... command)
      throws IOException, InterruptedException, ReflectiveOperationException {
    return diagnose(pid(), Arrays.asList(command));
  }

  /** The same, in the JVM with that process id. */
  public static List<String> diagnose(String pid, List<String> command)
      throws IOException, InterruptedException {
    List<String> all =
        new ArrayList<>(Arrays.asList(ownHome().resolve("bin").resolve("jcmd").toString(), pid));
    all.addAll(command);
    try (Jvm tool = new Jvm(new ProcessBuilder(all))) {
      if (tool.awaitExit() != 0) {
        throw new IOException(String.join("\n", tool.output()));
      }
      return tool.output();
    }
  }

  /** Needs Java 9 or later here, whatever the child runs on. */
  public String pid() throws ReflectiveOperationException {
    return String.valueOf(Process.class.getMethod("pid").invoke(process));
  }

  public synchronized List<String> output() {
    return new ArrayList<>(lines);
  }

  /** Waits for a line, at or after the given index, that holds the text. */
  public synchronized String awaitLine(String text, int from) throws InterruptedException {
    long deadline = System.nanoTime() + SECONDS.toNanos(PATIENCE_SECONDS);
    for (int next = from; ; next++) {
      while (next >= lines.size()) {
        long left = deadline - System.nanoTime();
        if (ended || left <= 0) {
          throw new IllegalStateException(
              "no line with '" + text + "' in:\n" + String.join("\n", lines));
        }
        NANOSECONDS.timedWait(this, left);
      }
      if (lines.get(next).contains(text)) {
        return lines.get(next);
      }
    }
  }

  public void sendLine(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(UTF_8));
    process.getOutputStream().flush();
  }

  /** Closes its input and returns its exit code. */
  public int awaitExit() throws IOException, InterruptedException {
    return awaitExit(PATIENCE_SECONDS);
  }

  /** The same, for a program that has much to do. */
  public int awaitExit(long mostSeconds) throws IOException, InterruptedException {
    process.getOutputStream().close();
    if (!process.waitFor(mostSeconds, SECONDS)) {
      throw new IllegalStateException("still running:\n" + String.join("\n", output()));
    }
    reader.join();
    return process.exitValue();
  }

  /** Ends it as {@code kill -9} does. */
  @Override
  public void close() {
    try {
      process.destroyForcibly().waitFor();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /** Ends a script and all that it has started. Needs Java 9 or later here. */
  public void closeWithChildren() {
    try {
      Class<?> handle = Class.forName("java.lang.ProcessHandle");
      Object[] children =
          ((Stream<?>) Process.class.getMethod("descendants").invoke(process)).toArray();
      close();
      for (Object child : children) {
        handle.getMethod("destroyForcibly").invoke(child);
      }
    } catch (ReflectiveOperationException e) {
      throw new LinkageError("needs Java 9 or later", e);
    }
  }

  private void readOutput() throws IOException {
    try (BufferedReader output =
        new BufferedReader(new InputStreamReader(process.getInputStream(), UTF_8))) {
      for (String line; (line = output.readLine()) != null; ) {
        synchronized (this) {
          lines.add(line);
          notifyAll();
        }
      }
    } finally {
      synchronized (this) {
        ended = true;
        notifyAll();
      }
    }
  }
}
