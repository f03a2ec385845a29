package sluice.testbed.host;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.reflect.Field;
import java.util.Date;
import java.util.Timer;
import java.util.TimerTask;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.thread.Scheduler;
import org.apache.activemq.transport.AbstractInactivityMonitor;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Threads;

/**
 * Classic's timers follow the wall clock. One that goes to sleep while that is set back sleeps on
 * when it is set right. Then no pull times out, no silent connection is noticed, and ended AMQP
 * connections stay on the heap.
 */
final class ClassicTimers {
  private static final String AMQP_MONITOR =
      "org.apache.activemq.transport.amqp.AmqpInactivityMonitor";

  private ClassicTimers() {}

  static void keepAwake(BrokerService broker) {
    Threads.start(
        "alarm clock",
        () -> {
          while (true) {
            wake(Scheduler.class, "timer", broker.getScheduler());
            wake(AbstractInactivityMonitor.class, "READ_CHECK_TIMER", null);
            wake(AbstractInactivityMonitor.class, "WRITE_CHECK_TIMER", null);
            wake(Class.forName(AMQP_MONITOR), "KEEPALIVE_TASK_TIMER", null);
            SECONDS.sleep(1);
          }
        });
  }

  /** A timer wakes for a task that is due before all its others. */
  @SuppressWarnings("JavaUtilDate") // Timer's signature.
  private static void wake(Class<?> type, String name, @Nullable Object owner)
      throws ReflectiveOperationException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    Timer timer = (Timer) field.get(owner);
    try {
      if (timer != null) {
        timer.schedule(
            new TimerTask() {
              @Override
              public void run() {}
            },
            new Date(0));
      }
    } catch (IllegalStateException cancelled) {
      // The broker makes another when it needs one.
    }
  }
}
