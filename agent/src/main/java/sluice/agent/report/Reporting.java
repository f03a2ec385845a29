package sluice.agent.report;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.instrument.Instrumentation;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.function.Supplier;
import sluice.agent.report.sample.Health;
import sluice.agent.report.sample.Sampler;
import sluice.enforcement.Enforcer;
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
  private final Troubles troubles;
  private final Outlets outlets;
  private final JmxOutlet jmx;
  private final QueryResponder responder;
  private final StepThread thread = new StepThread("report");
  private final CountDownLatch ended = new CountDownLatch(1);
  private final AtomicBoolean changed = new AtomicBoolean(true);
  private volatile boolean ending;

  /** Takes what gives the agent's name. */
  public Reporting(
      Instrumentation instrumentation,
      Enforcer enforcer,
      Health health,
      Supplier<String> node,
      Consumer<String> log) {
    this.health = health;
    Sampler sampler = new Sampler(enforcer, health, node);
    troubles = new Troubles(health, log);
    outlets = new Outlets(sampler, health, troubles);
    jmx = new JmxOutlet(instrumentation, sampler, health, troubles, this::noteChange);
    responder = new QueryResponder(sampler, troubles::fault);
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
      troubles.note("end", "the last interval is not logged yet, and is not waited for");
    }
    troubles.forget("end");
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
      long sleepNanos = outlets.step();
      if (changed.getAndSet(false)) {
        jmx.update();
        return 0;
      }
      return sleepNanos;
    } catch (Exception | Error fault) {
      troubles.fault(fault);
      return RETRY_NANOS;
    }
  }

  private void end() throws Exception {
    try {
      jmx.close();
    } finally {
      try {
        outlets.close(); // Last, since a disk can hang.
      } finally {
        ended.countDown();
      }
    }
  }
}
