package sluice.agent.report;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.io.IOException;
import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.UUID;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import javax.management.JMException;
import org.jspecify.annotations.Nullable;
import sluice.agent.report.http.WebServer;
import sluice.agent.report.jmx.Beans;
import sluice.agent.report.jmx.ServerWatch;
import sluice.agent.report.sample.Health;
import sluice.agent.report.sample.SampleText;
import sluice.agent.report.sample.Sampler;
import sluice.enforcement.Enforcer;
import sluice.enforcement.meter.Side;
import sluice.enforcement.thread.StepThread;

/**
 * Shows what Sluice does: beans, logs and the web server, all kept up by one thread that no message
 * ever waits for. It is started once and stopped once.
 */
public final class Reporting {
  private static final long RETRY_NANOS = SECONDS.toNanos(5);

  /** A hung disk must not keep the JVM from ending. */
  private static final long PATIENCE_SECONDS = 2;

  private final Health health;
  private final Sampler sampler;
  private final Troubles troubles;
  private final Outlets outlets;
  private final ServerWatch serverWatch;
  private final StepThread thread = new StepThread("report");
  private final CountDownLatch ended = new CountDownLatch(1);
  private final AtomicBoolean changed = new AtomicBoolean(true);
  private final WeakReference<ClassLoader> hostLoader =
      new WeakReference<>(Thread.currentThread().getContextClassLoader());
  private volatile boolean ending;
  private volatile boolean wantsPrivatePort;

  // Only the thread uses these.
  private @Nullable Beans beans;
  private @Nullable WebServer privatePort;

  /** Takes what gives the agent's name. */
  public Reporting(
      Instrumentation instrumentation,
      Enforcer enforcer,
      Health health,
      Supplier<String> node,
      Consumer<String> log) {
    this.health = health;
    sampler = new Sampler(enforcer, health, node);
    troubles = new Troubles(health, log);
    outlets = new Outlets(sampler, health, troubles);
    serverWatch = new ServerWatch(instrumentation, this::noteChange);
  }

  public void start() {
    Signpost.pointTo(Signpost.JMX);
    health.watch(this::noteChange);
    thread.start(this::step);
  }

  /**
   * For commands, where the host lets no local JMX client read a bean. The signpost then shows its
   * secret path.
   */
  public void openPrivatePort() {
    wantsPrivatePort = true;
    thread.signal();
  }

  /** Writes the last interval, and takes back all that it has set up. */
  public void stop() throws InterruptedException {
    ending = true;
    thread.signal();
    if (!ended.await(PATIENCE_SECONDS, SECONDS)) {
      troubles.note("end", "the last interval is not logged yet, and is not waited for");
    }
    troubles.forget("end");
    Signpost.remove();
  }

  private void noteChange() {
    changed.set(true);
    thread.signal();
  }

  private long step() {
    try {
      if (ending) {
        thread.end();
        end();
        return 0;
      }
      long sleepNanos = outlets.step();
      if (changed.getAndSet(false)) {
        updateBeans();
        return 0;
      }
      if (wantsPrivatePort && privatePort == null) {
        wantsPrivatePort = false;
        openPort();
      }
      return sleepNanos;
    } catch (IOException | JMException | RuntimeException | Error fault) {
      troubles.fault(fault);
      return RETRY_NANOS;
    }
  }

  private void updateBeans() {
    if (beans == null && !health.sides().contains(Side.BROKER) && !serverWatch.hasServer()) {
      return;
    }
    serverWatch.end();
    Thread current = Thread.currentThread();
    ClassLoader own = current.getContextClassLoader();
    ClassLoader host = hostLoader.get();
    // The host may have named its own builder of the MBean server, or its own log manager.
    current.setContextClassLoader(host != null ? host : ClassLoader.getSystemClassLoader());
    try {
      beans = beans != null ? beans : new Beans(sampler);
      beans.update(health.policy(), health.sides());
      beans.announce(health.decisions());
    } catch (JMException | RuntimeException | LinkageError failure) {
      troubles.note("jmx", "cannot register the JMX beans: " + failure);
    } finally {
      current.setContextClassLoader(own);
    }
  }

  private void openPort() throws IOException {
    String secret = "/" + UUID.randomUUID() + "/";
    privatePort =
        new WebServer(
                new InetSocketAddress(InetAddress.getByAddress(new byte[] {127, 0, 0, 1}), 0),
                troubles::fault)
            .serve(secret + "status", "text/plain", () -> SampleText.of(sampler.status()))
            .serve(secret + "sample", "text/plain", () -> SampleText.of(sampler.everything()))
            .start();
    Signpost.pointTo("http://127.0.0.1:" + privatePort.port() + secret);
  }

  private void end() throws JMException {
    try {
      serverWatch.end();
      if (privatePort != null) {
        privatePort.stop();
      }
      if (beans != null) {
        beans.close();
      }
    } finally {
      try {
        outlets.close(); // Last, since a disk can hang.
      } finally {
        ended.countDown();
      }
    }
  }
}
