package sluice.enforcement.thread;

import static java.util.concurrent.TimeUnit.HOURS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.enforcement.thread.ActiveObject.Answer;

class ActiveObjectTest {
  private final Queue<Integer> served = new ConcurrentLinkedQueue<>();
  private final AtomicInteger alive = new AtomicInteger();

  @Test
  void itTakesNoMoreThanItsCapacityAndRetiresOnlyWhenEmpty() {
    ActiveObject<Integer> object = create(HOURS.toNanos(1));
    assertThat(List.of(object.offer(1, 2), object.offer(2, 2), object.offer(3, 2)))
        .containsExactly(Answer.TAKEN, Answer.TAKEN, Answer.FULL);
    object.retireWhenEmpty();
    object.start();
    await().until(() -> alive.get() == 0);
    assertThat(served).containsExactly(1, 2);
    assertThat(object.offer(4, 2)).isEqualTo(Answer.RETIRED);
  }

  /** With an hour to idle, a lost wake-up stalls it; with none, offers race its retiring. */
  @ParameterizedTest
  @ValueSource(ints = {0, 1})
  void racingSendersLoseNothingAndEachKeepsItsOrder(int idleHours) {
    int each = 5000;
    var current = new AtomicReference<>(create(HOURS.toNanos(idleHours)));
    current.get().start();
    for (int sender = 0; sender < 3; sender++) {
      int first = sender * each;
      DaemonThreads.create(
              "sender",
              () ->
                  IntStream.range(first, first + each).forEach(request -> offer(current, request)))
          .start();
    }
    await().atMost(Duration.ofMinutes(1)).until(() -> served.size() == 3 * each);
    assertThat(served).doesNotHaveDuplicates();
    for (int sender = 0; sender < 3; sender++) {
      int wanted = sender;
      assertThat(served.stream().filter(request -> request / each == wanted)).isSorted();
    }
    current.get().retireWhenEmpty();
    await().until(() -> alive.get() == 0);
  }

  private void offer(AtomicReference<ActiveObject<Integer>> current, int request) {
    while (true) {
      ActiveObject<Integer> object = current.get();
      Answer answer = object.offer(request, 8);
      if (answer == Answer.TAKEN) {
        return;
      }
      if (answer == Answer.FULL) {
        LockSupport.parkNanos(1000);
      } else {
        ActiveObject<Integer> next = create(0);
        current.compareAndSet(object, next);
        next.start();
      }
    }
  }

  private ActiveObject<Integer> create(long idleNanos) {
    alive.incrementAndGet();
    return new ActiveObject<>(
        "test",
        idleNanos,
        new ActiveObject.Servant<>() {
          @Override
          public void serve(Integer request) {
            served.add(request);
          }

          @Override
          public void served(Integer request) {}

          @Override
          public void retired() {
            alive.decrementAndGet();
          }
        });
  }
}
