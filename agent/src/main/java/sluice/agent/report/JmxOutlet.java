package sluice.agent.report;

import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;
import sluice.agent.report.jmx.Beans;
import sluice.agent.report.jmx.ServerWatch;
import sluice.agent.report.sample.Health;
import sluice.agent.report.sample.Sampler;
import sluice.enforcement.meter.Side;

/**
 * Keeps the JMX beans up to date. It names no type of JMX, so that it also loads in a runtime image
 * without {@code java.management}, where it does nothing. Only the report's thread uses it.
 */
final class JmxOutlet {
  private final Sampler sampler;
  private final Health health;
  private final Troubles troubles;
  private final ServerWatch serverWatch;
  private final WeakReference<ClassLoader> hostLoader =
      new WeakReference<>(Thread.currentThread().getContextClassLoader());
  private @Nullable Beans beans;

  /** Takes what asks for an {@link #update} once the host has made an MBean server. */
  JmxOutlet(
      Instrumentation instrumentation,
      Sampler sampler,
      Health health,
      Troubles troubles,
      Runnable onServer) {
    this.sampler = sampler;
    this.health = health;
    this.troubles = troubles;
    serverWatch = new ServerWatch(instrumentation, onServer);
  }

  void update() {
    if (beans == null
        && (!hasJmx() || (!health.sides().contains(Side.BROKER) && !serverWatch.hasServer()))) {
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
    } catch (Exception | LinkageError failure) {
      troubles.note("jmx", "cannot register the JMX beans: " + failure);
    } finally {
      current.setContextClassLoader(own);
    }
  }

  void close() throws Exception {
    serverWatch.end();
    if (beans != null) {
      beans.close();
    }
  }

  private static boolean hasJmx() {
    try {
      Class.forName("javax.management.JMException", false, null);
      return true;
    } catch (ClassNotFoundException absent) {
      return false;
    }
  }
}
