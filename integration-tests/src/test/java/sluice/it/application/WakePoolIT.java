package sluice.it.application;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.lang.reflect.Field;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.Executor;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.Test;
import sluice.it.application.support.ApplicationTest;

/** The agent's own wake threads, reached by reflection so that only the test gives them work. */
class WakePoolIT extends ApplicationTest {
  @Test
  void aWakeGetsPastStuckThreadsWhileTheSchedulerSleeps() throws Exception {
    policy("policies: [{limit: {rate: 100/s}}]");
    Thread scheduler =
        Thread.getAllStackTraces().keySet().stream()
            .filter(thread -> thread.getName().equals("sluice-scheduler"))
            .findFirst()
            .orElseThrow();
    Field installed =
        scheduler
            .getContextClassLoader()
            .loadClass("sluice.agent.bootstrap.Agent")
            .getDeclaredField("watch");
    installed.setAccessible(true);
    Object watch = installed.get(null);
    Object wiring = watch.getClass().getMethod("weaving").invoke(watch);
    Object runtime = wiring.getClass().getMethod("runtime").invoke(wiring);
    Field field = runtime.getClass().getDeclaredField("wakes");
    field.setAccessible(true);
    Executor wakes = (Executor) field.get(runtime);
    Semaphore sockets = new Semaphore(0);
    closing(() -> sockets.release(2));
    wakes.execute(sockets::acquireUninterruptibly);
    wakes.execute(sockets::acquireUninterruptibly);
    await()
        .until(() -> sockets.getQueueLength() == 2 && scheduler.getState() == Thread.State.WAITING);

    CountDownLatch woken = new CountDownLatch(1);
    wakes.execute(woken::countDown);

    assertThat(woken.await(15, SECONDS)).isTrue();
  }
}
