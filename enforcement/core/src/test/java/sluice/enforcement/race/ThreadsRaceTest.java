package sluice.enforcement.race;

import static sluice.enforcement.race.Race.check;

import java.lang.reflect.Field;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import sluice.enforcement.thread.ActiveObject;
import sluice.enforcement.thread.WakePool;

class ThreadsRaceTest {
  @Test
  void whatAnActiveObjectTakesIsServedBeforeItRetires() {
    Race.explore(
        100,
        () -> {
          AtomicInteger served = new AtomicInteger();
          AtomicInteger taken = new AtomicInteger();
          CountDownLatch retired = new CountDownLatch(1);
          ActiveObject<Integer> object =
              new ActiveObject<>(
                  "race",
                  0,
                  new ActiveObject.Servant<>() {
                    @Override
                    public void serve(Integer request) {
                      served.addAndGet(request);
                    }

                    @Override
                    public void served(Integer request) {}

                    @Override
                    public void retired() {
                      retired.countDown();
                    }
                  });
          object.start();
          Race.together(
              () -> taken.addAndGet(object.offer(1, 1) == ActiveObject.Answer.TAKEN ? 1 : 0),
              () -> taken.addAndGet(object.offer(2, 1) == ActiveObject.Answer.TAKEN ? 2 : 0));
          retired.await();
          check(served.get() == taken.get(), "all that was taken is served");
          check(object.offer(4, 1) == ActiveObject.Answer.RETIRED, "it stays retired");
        });
  }

  @Test
  void aWakeGetsPastThoseThatAreStuck() {
    Race.explore(
        15,
        () -> {
          WakePool pool = new WakePool("race", () -> {});

          CountDownLatch freed = new CountDownLatch(1);
          CountDownLatch stuck = new CountDownLatch(2);
          CountDownLatch ended = new CountDownLatch(2);
          for (int i = 0; i < 2; i++) {
            pool.execute(
                () -> {
                  try {
                    stuck.countDown();
                    freed.await();
                    ended.countDown();
                  } catch (InterruptedException unexpected) {
                    throw new AssertionError(unexpected);
                  }
                });
          }
          stuck.await();
          Race.together(() -> pool.step(0), () -> pool.execute(freed::countDown));
          pool.step(pool.step(0));
          ended.await();
          threadsOf(pool).shutdown();
        });
  }

  /** The checker waits for every thread, and its clock never lets an idle one time out. */
  private static ExecutorService threadsOf(WakePool pool) {
    try {
      Field threads = WakePool.class.getDeclaredField("threads");
      threads.setAccessible(true);
      return (ExecutorService) threads.get(pool);
    } catch (ReflectiveOperationException renamed) {
      throw new LinkageError("the pool has no such field", renamed);
    }
  }
}
