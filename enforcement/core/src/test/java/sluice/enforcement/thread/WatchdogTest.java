package sluice.enforcement.thread;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class WatchdogTest {
  private final StepThread thread = new StepThread("test");
  private final List<Throwable> rescues = new ArrayList<>();
  private final Watchdog watchdog = new Watchdog(thread, rescues::add);
  private final Semaphore steps = new Semaphore(0);
  private long nowNanos;

  @AfterEach
  void endTheThread() throws InterruptedException {
    thread.end();
    steps.release();
  }

  private void look(int times, long everyMillis) {
    for (int i = 0; i < times; i++) {
      nowNanos += MILLISECONDS.toNanos(everyMillis);
      watchdog.look(nowNanos);
    }
  }

  private void startHanging() {
    thread.start(
        () -> {
          steps.acquireUninterruptibly();
          return 0;
        });
    await().until(steps::hasQueuedThreads);
  }

  @Test
  void aStepThatHangsForFiveSecondsIsReportedWithItsStack() {
    startHanging();
    look(13, 400);
    assertThat(rescues).isEmpty();

    look(1, 400);
    assertThat(rescues)
        .singleElement()
        .satisfies(
            cause ->
                assertThat(cause)
                    .hasMessageContaining("hung for 5 s")
                    .hasStackTraceContaining("Semaphore"));
  }

  @Test
  void aPauseOfTheWholeJvmIsNoHang() {
    startHanging();
    look(3, 60_000);
    assertThat(rescues).isEmpty();
  }

  @Test
  void aThreadThatIsSlowButStepsIsLeftAlone() {
    startHanging();
    for (int i = 0; i < 5; i++) {
      look(10, 400);
      steps.release();
      await().until(() -> steps.availablePermits() == 0 && steps.hasQueuedThreads());
    }
    assertThat(rescues).isEmpty();
  }

  @Test
  void aThreadThatSleepsOrWasEndedIsLeftAlone() throws InterruptedException {
    thread.start(() -> Long.MAX_VALUE);
    await().until(() -> thread.run().progress == 2);
    look(100, 400);
    thread.stop();
    look(100, 400);
    assertThat(rescues).isEmpty();
  }

  @Test
  void aDeadThreadIsReportedAtOnce() throws InterruptedException {
    thread.start(
        () -> {
          Thread.currentThread().setUncaughtExceptionHandler((dying, cause) -> {});
          throw new AssertionError("the end of this thread");
        });
    thread.run().thread.join();
    look(1, 400);
    assertThat(rescues)
        .singleElement()
        .satisfies(cause -> assertThat(cause).hasMessageContaining("died"));
  }
}
