package sluice.agent.cli.remote;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Proxy;
import java.net.URI;
import java.net.URLConnection;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeoutException;
import java.util.stream.Collectors;
import javax.management.JMException;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnectorFactory;
import javax.management.remote.JMXServiceURL;
import sluice.agent.report.Signpost;
import sluice.agent.report.jmx.Beans;
import sluice.agent.report.sample.Sample;
import sluice.agent.report.sample.SampleReader;
import sluice.agent.runtime.Order;
import sluice.enforcement.thread.Daemons;

/**
 * Sluice in another JVM. No call waits long for a JVM that hangs, and a failure's message is fit to
 * be shown.
 */
public final class RunningAgent {
  private static final long PATIENCE_SECONDS = 30;

  /** The beans and the private port come a moment after they are asked for. */
  private static final int TRIES = 50;

  private static final long PAUSE_MILLIS = 100;

  private final Line line;

  private RunningAgent(Line line) {
    this.line = line;
  }

  public static RunningAgent in(long pid) throws IOException {
    return inTime(
        () -> {
          try (AttachedJvm jvm = new AttachedJvm(pid)) {
            return new RunningAgent(connect(jvm));
          }
        });
  }

  /** Health, and the counts per policy. */
  public Sample status() throws IOException {
    return SampleReader.parse(inTime(() -> line.ask("status")));
  }

  /** All figures since it started. */
  public Sample sample() throws IOException {
    return SampleReader.parse(inTime(() -> line.ask("sample")));
  }

  private static Line connect(AttachedJvm jvm) throws IOException, InterruptedException {
    if (signpost(jvm).equals(Signpost.JMX)) {
      try {
        return overJmx(jvm.jmxAddress());
      } catch (SecurityException | IOException | JMException refused) {
        // Artemis guards its MBean server against local clients too.
        jvm.loadAgent(Order.OPEN_PORT);
      }
    }
    for (int i = 0; i < TRIES; i++) {
      String way = signpost(jvm);
      if (way.startsWith("http:")) {
        return query -> fetch(way + query);
      }
      MILLISECONDS.sleep(PAUSE_MILLIS);
    }
    throw new IOException("Sluice does not answer; see that JVM's standard error");
  }

  private static String signpost(AttachedJvm jvm) throws IOException {
    String way = jvm.properties().getProperty(Signpost.PROPERTY);
    if (way == null) {
      throw new Absent();
    }
    if (!way.equals(Signpost.JMX) && !way.startsWith("http://127.0.0.1:")) {
      throw new IOException(way);
    }
    return way;
  }

  @SuppressWarnings("BanJNDI") // The address is a local stub, from a JVM of the same user.
  private static Line overJmx(String address)
      throws IOException, JMException, InterruptedException {
    MBeanServerConnection server =
        JMXConnectorFactory.connect(new JMXServiceURL(address)).getMBeanServerConnection();
    ObjectName agent = new ObjectName(Beans.AGENT);
    for (int i = 0; i < TRIES && !server.isRegistered(agent); i++) {
      MILLISECONDS.sleep(PAUSE_MILLIS);
    }
    Line line = query -> (String) server.invoke(agent, query, new Object[0], new String[0]);
    line.ask("status");
    return line;
  }

  private static String fetch(String url) throws IOException {
    URLConnection connection = URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
    try (BufferedReader lines =
        new BufferedReader(new InputStreamReader(connection.getInputStream(), UTF_8))) {
      return lines.lines().collect(Collectors.joining("\n", "", "\n"));
    }
  }

  private static <T> T inTime(Callable<T> work) throws IOException {
    FutureTask<T> task = new FutureTask<>(work);
    Daemons.create("command", task).start();
    try {
      return task.get(PATIENCE_SECONDS, SECONDS);
    } catch (ExecutionException failure) {
      Throwable cause = requireNonNull(failure.getCause());
      boolean inWords = cause instanceof Absent || cause.getClass() == IOException.class;
      throw inWords
          ? (IOException) cause
          : new IOException("Sluice no longer answers there: " + cause, cause);
    } catch (TimeoutException | InterruptedException e) {
      throw new IOException("no answer within " + PATIENCE_SECONDS + " s", e);
    }
  }

  private interface Line {
    String ask(String query) throws IOException, JMException;
  }

  /** Sluice has not started in that JVM. */
  public static final class Absent extends IOException {
    Absent() {
      super(
          "Sluice is not running in that JVM: it is not attached, or no broker has started and no JMS call has been seen");
    }
  }
}
