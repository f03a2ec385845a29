package sluice.agent.telemetry;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.instrument.Instrumentation;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import sluice.agent.telemetry.diagnosis.DiagnosisSession;
import sluice.agent.telemetry.sample.AgentHealth;
import sluice.agent.telemetry.sample.Sampler;
import sluice.enforcement.Enforcer;
import sluice.enforcement.thread.StepThread;

/**
 * Publishes what Sluice measures through JMX beans, logs and a web server, all kept up by one
 * thread that no message ever waits for. It is started once and stopped once.
 */
public final class Telemetry {
  private static final long RETRY_NANOS = SECONDS.toNanos(5);

  /** A hung disk must not keep the JVM from ending. */
  private static final long PATIENCE_SECONDS = 2;

  private final AgentHealth health;
  private final TelemetryErrors errors;
  private final Exporters exporters;
  private final JmxExporter jmx;
  private final StatusQueryResponder responder;
  private final StepThread thread = new StepThread("report");
  private final CountDownLatch ended = new CountDownLatch(1);
  private final AtomicBoolean changed = new AtomicBoolean(true);
  private volatile boolean ending;

  /**
   * Prepares the exporters without starting them.
   *
   * @param node gives the agent's name
   */
  public Telemetry(
      Instrumentation instrumentation,
      Enforcer enforcer,
      AgentHealth health,
      Supplier<String> node,
      Consumer<String> log) {
    this.health = health;
    Sampler sampler = new Sampler(enforcer, health, node);
    errors = new TelemetryErrors(health, log);
    exporters = new Exporters(sampler, health, errors);
    jmx = new JmxExporter(instrumentation, sampler, health, errors, this::noteChange);
    responder =
        new StatusQueryResponder(
            sampler, new DiagnosisSession(enforcer.watch, enforcer.clock), errors::fault);
  }

  public void start() {
    responder.start();
    health.watch(this::noteChange);
    thread.start(this::step);
  }

  /** Call it a few times a second, from a thread that no disk or socket of a report can block. */
  public void lookForCommands() {
    responder.look();
  }

  /** Writes the last interval, and takes back all that it has set up. */
  public void stop() throws InterruptedException {
    ending = true;
    thread.signal();
    if (!ended.await(PATIENCE_SECONDS, SECONDS)) {
      errors.note("end", "the last interval is not logged yet, and is not waited for");
    }
    errors.forget("end");
    responder.stop();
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
      long sleepNanos = exporters.step();
      if (changed.getAndSet(false)) {
        jmx.update();
        return 0;
      }
      return sleepNanos;
    } catch (Exception | Error fault) {
      errors.fault(fault);
      return RETRY_NANOS;
    }
  }

  private void end() throws Exception {
    try {
      jmx.close();
    } finally {
      try {
        exporters.close(); // Last, since a disk can hang.
      } finally {
        ended.countDown();
      }
    }
  }
}
