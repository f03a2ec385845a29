package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.logging.HostLog;
import sluice.agent.runtime.logging.Severity;
import sluice.agent.telemetry.DiscoveryProperty;
import sluice.agent.telemetry.sample.AgentHealth;
import sluice.enforcement.EnforcementLog;
import sluice.spi.host.Log;
import sluice.spi.host.Printable;

/** Sluice's log, which also keeps what {@code status} tells of it. */
public final class AgentLog implements Log, EnforcementLog {
  /** What the {@code status} command reports. */
  public final AgentHealth health = new AgentHealth(System::nanoTime);

  private static final int MAX_REMEMBERED = 200;
  private final Set<String> remarkTopics = ConcurrentHashMap.newKeySet();

  /**
   * The topics of faults. Kept apart from the remarks, so that remarks on many policies cannot use
   * up the limit and silence a fault.
   */
  private final Set<String> faultTopics = ConcurrentHashMap.newKeySet();

  private final Set<String> exemptions = ConcurrentHashMap.newKeySet();

  private final @Nullable HostLog host;

  /** A log on standard error. */
  public AgentLog() {
    host = null;
  }

  /** A log in the host's own logging. */
  public AgentLog(HostLog host) {
    this.host = host;
  }

  /** From now on, prefers the logging that this class loader sees. */
  void useLoggingOf(@Nullable ClassLoader loader) {
    if (host != null) {
      host.use(loader);
    }
  }

  /** Waits briefly until all lines are written, as the JVM ends. */
  void flush() {
    if (host != null) {
      host.flush();
    }
  }

  @Override
  public void say(String message) {
    write(Severity.INFO, message);
  }

  @Override
  public void warn(String message) {
    write(Severity.WARN, message);
  }

  @Override
  public void once(String topic, String message) {
    if (isFirstOn(topic)) {
      warn(message);
    }
  }

  /** Whether nothing has been logged on the topic yet. From now on, something has. */
  boolean isFirstOn(String topic) {
    return isNew(remarkTopics, topic);
  }

  @Override
  public void fault(String where, Throwable fault) {
    if (isNew(faultTopics, where + fault.getClass().getName())) {
      String message =
          "fault in " + where + "; traffic passes unmanaged there: " + withPlace(fault);
      if (fault instanceof LinkageError) {
        health.unmanaged(message); // A missing member or a failed initializer never heals.
      }
      health.describeFault(message);
      health.countFault();
      write(Severity.ERROR, message);
    } else {
      health.countFault();
    }
  }

  @Override
  public void unmanaged(String topic, String reason) {
    if (isNew(faultTopics, topic)) {
      health.unmanaged(reason);
      DiscoveryProperty.explain(reason);
      warn(reason);
    }
  }

  @Override
  public void leftAlone(String topic, String sentence) {
    if (isNew(exemptions, topic)) {
      health.leftAlone(sentence);
      say(sentence);
    }
  }

  /** Logs every failure, since the growing pauses between restarts keep them few. */
  @Override
  public void schedulerFailed(Throwable cause, long pauseNanos) {
    String message =
        "fault in the scheduler; all traffic passes unmanaged until it restarts in "
            + NANOSECONDS.toSeconds(pauseNanos)
            + " s: "
            + withPlace(cause);
    health.schedulerFailed(message);
    write(Severity.ERROR, message);
  }

  @Override
  public void schedulerRestarted() {
    String message = "the scheduler has restarted, and the policy is in force again";
    health.schedulerRestarted(message);
    say(message);
  }

  private void write(Severity severity, String message) {
    String line = "[sluice] " + Printable.line(message);
    if (host != null) {
      host.write(severity, line);
    } else {
      System.err.println(line);
    }
  }

  private static String withPlace(Throwable fault) {
    StackTraceElement[] stack = fault.getStackTrace();
    return fault + (stack.length > 0 ? " at " + stack[0] : "");
  }

  private static boolean isNew(Set<String> said, String topic) {
    return said.size() < MAX_REMEMBERED && said.add(topic);
  }
}
