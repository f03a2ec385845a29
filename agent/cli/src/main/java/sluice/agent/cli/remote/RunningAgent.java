package sluice.agent.cli.remote;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.File;
import java.io.IOException;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.util.Properties;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import sluice.agent.telemetry.DiscoveryProperty;
import sluice.agent.telemetry.StatusQuery;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.SampleReader;
import sluice.enforcement.thread.DaemonThreads;

/**
 * Queries the Sluice agent in another JVM for its status and metrics. No call waits long for a JVM
 * that hangs, and the messages of its exceptions are written for the user.
 */
public final class RunningAgent {
  private static final long TIMEOUT_SECONDS = 30;

  private static final long PAUSE_MILLIS = 50;

  private final long pid;
  private final AttachedJvm jvm;

  private RunningAgent(long pid) throws IOException {
    this.pid = pid;
    this.jvm = new AttachedJvm(pid);
  }

  public static RunningAgent in(long pid) throws IOException {
    return inTime(() -> new RunningAgent(pid));
  }

  /** Health, and the counts per policy. */
  public Sample status() throws IOException {
    return SampleReader.parse(inTime(() -> ask(StatusQuery.STATUS)));
  }

  /** All figures since it started. */
  public Sample sample() throws IOException {
    return SampleReader.parse(inTime(() -> ask(StatusQuery.SAMPLE)));
  }

  /** Has it watch the traffic for that long. Returns all figures, with the findings. */
  public Sample diagnose(long nanos) throws IOException {
    long start = System.nanoTime();
    do {
      inTime(() -> ask(StatusQuery.INSPECTION));
    } while (System.nanoTime() - start < nanos);
    return SampleReader.parse(inTime(() -> ask(StatusQuery.DIAGNOSIS)));
  }

  /**
   * Sends a query and waits for its answer. It asks again if another command's query has used the
   * token up.
   */
  private String ask(StatusQuery query) throws IOException, InterruptedException {
    Properties properties = jvm.properties();
    File folder = Processes.HERE.queryFolder(pid, properties.getProperty("java.io.tmpdir", ""));
    while (true) {
      String token = tokenIn(properties);
      File request = query.file(folder, token);
      request.deleteOnExit();
      try {
        create(request);
        do {
          MILLISECONDS.sleep(PAUSE_MILLIS);
          properties = jvm.properties();
        } while (tokenIn(properties).equals(token));
      } finally {
        Files.deleteIfExists(request.toPath());
      }
      String answer = properties.getProperty(query.answerProperty(token));
      if (answer != null) {
        return answer;
      }
    }
  }

  private static void create(File request) throws IOException {
    try {
      Files.createFile(request.toPath());
    } catch (FileAlreadyExistsException askedAlready) {
      // Both commands read the same answer.
    } catch (IOException failure) {
      throw new IOException("cannot create a file in " + request.getParent() + ": " + failure);
    }
  }

  private static String tokenIn(Properties properties) throws IOException {
    String discovery = properties.getProperty(DiscoveryProperty.PROPERTY);
    if (discovery == null) {
      throw new Absent();
    }
    String token = DiscoveryProperty.tokenIn(discovery);
    if (token == null) {
      throw new IOException(
          discovery.matches("jmx|http:.*")
              ? "an earlier release of Sluice runs there; use that release's jar"
              : discovery);
    }
    return token;
  }

  private static <T> T inTime(Callable<T> work) throws IOException {
    FutureTask<T> task = new FutureTask<>(work);
    DaemonThreads.create("command", task).start();
    try {
      return task.get(TIMEOUT_SECONDS, SECONDS);
    } catch (ExecutionException failure) {
      Throwable cause = requireNonNull(failure.getCause());
      boolean inWords = cause instanceof Absent || cause.getClass() == IOException.class;
      throw inWords
          ? (IOException) cause
          : new IOException("Sluice no longer answers there: " + cause, cause);
    } catch (TimeoutException | InterruptedException e) {
      task.cancel(true);
      throw new IOException("no answer within " + TIMEOUT_SECONDS + " s", e);
    }
  }

  /** Sluice has not started in that JVM. */
  public static final class Absent extends IOException {
    Absent() {
      super(
          "Sluice is not running in that JVM: it is not attached, or no broker has started and no JMS call has been seen");
    }
  }
}
