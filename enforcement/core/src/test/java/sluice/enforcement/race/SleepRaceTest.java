package sluice.enforcement.race;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static sluice.enforcement.race.Race.check;

import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import org.junit.jupiter.api.Test;
import sluice.enforcement.thread.ActiveObject;
import sluice.enforcement.thread.StepThread;

/**
 * Wakes a thread just as it goes to sleep, again and again. The model checker lets every park
 * return by itself, which hides a lost wake-up, so these run on real threads.
 */
class SleepRaceTest {
  private final Semaphore done = new Semaphore(0);

  @Test
  void aSignalIsFollowedByAStep() throws InterruptedException {
    AtomicInteger asked = new AtomicInteger();
    StepThread thread = new StepThread("race");
    thread.start(
        () -> {
          done.release(asked.getAndSet(0));
          LockSupport.parkNanos(1); // Uses up the permit, as a lock can.
          return Long.MAX_VALUE;
        });
    try {
      eachIsAnswered(
          () -> {
            asked.incrementAndGet();
            thread.signal();
          });
    } finally {
      thread.stop();
    }
  }

  @Test
  void anOfferWakesAnIdleObject() throws InterruptedException {
    ActiveObject<String> object =
        new ActiveObject<>(
            "race",
            HOURS.toNanos(1),
            new ActiveObject.Servant<>() {
              @Override
              public void serve(String request) {
                done.release();
              }

              @Override
              public void served(String request) {}

              @Override
              public void retired() {}
            });
    object.start();
    try {
      eachIsAnswered(() -> check(object.offer("", 2) == ActiveObject.Answer.TAKEN, "it has room"));
    } finally {
      object.retireWhenEmpty();
    }
  }

  private void eachIsAnswered(Runnable request) throws InterruptedException {
    for (int round = 0; round < 1000; round++) {
      request.run();
      check(done.tryAcquire(1, MINUTES), "request " + round + " is answered");
    }
  }
}
