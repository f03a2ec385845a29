package sluice.agent.telemetry;

import java.lang.instrument.Instrumentation;
import java.lang.ref.WeakReference;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.jmx.BeanRegistry;
import sluice.agent.telemetry.jmx.BeanServerDetector;
import sluice.agent.telemetry.sample.AgentHealth;
import sluice.agent.telemetry.sample.Sampler;
import sluice.enforcement.metrics.JvmRole;

/**
 * Keeps the JMX beans up to date. It names no type of JMX, so that it also loads in a runtime image
 * without {@code java.management}, where it does nothing. Only the telemetry thread uses it.
 */
final class JmxExporter {
  private final Sampler sampler;
  private final AgentHealth health;
  private final TelemetryErrors errors;
  private final BeanServerDetector detector;
  private final WeakReference<ClassLoader> hostLoader =
      new WeakReference<>(Thread.currentThread().getContextClassLoader());
  private @Nullable BeanRegistry beans;

  /**
   * Registers no bean yet.
   *
   * @param onServer asks for an {@link #update} once the host has made an MBean server
   */
  JmxExporter(
      Instrumentation instrumentation,
      Sampler sampler,
      AgentHealth health,
      TelemetryErrors errors,
      Runnable onServer) {
    this.sampler = sampler;
    this.health = health;
    this.errors = errors;
    detector = new BeanServerDetector(instrumentation, onServer);
  }

  void update() {
    if (beans == null
        && (!hasJmx() || (!health.sides().contains(JvmRole.BROKER) && !detector.hasServer()))) {
      return;
    }
    detector.end();
    Thread current = Thread.currentThread();
    ClassLoader own = current.getContextClassLoader();
    ClassLoader host = hostLoader.get();
    // The host may have named its own builder of the MBean server, or its own log manager.
    current.setContextClassLoader(host != null ? host : ClassLoader.getSystemClassLoader());
    try {
      beans = beans != null ? beans : new BeanRegistry(sampler, health);
      beans.update(health.policy(), health.sides());
      beans.announce(health.decisions());
      errors.forget("jmx");
    } catch (Exception | LinkageError failure) {
      errors.note("jmx", "cannot register the JMX beans: " + failure);
    } finally {
      current.setContextClassLoader(own);
    }
  }

  void close() throws Exception {
    detector.end();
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
