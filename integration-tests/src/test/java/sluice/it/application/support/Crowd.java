package sluice.it.application.support;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.util.concurrent.atomic.AtomicInteger;
import sluice.testbed.Threads;

/** Counts the calls that run at once. */
public final class Crowd {
  private final AtomicInteger present = new AtomicInteger();
  private final AtomicInteger most = new AtomicInteger();
  private final AtomicInteger finished = new AtomicInteger();

  /** Stays for a moment, so that calls which may overlap do. */
  public void visit() {
    visit(() -> Threads.sleepUntil(System.nanoTime() + 500_000));
  }

  public void visit(Runnable stay) {
    most.accumulateAndGet(present.incrementAndGet(), Math::max);
    try {
      stay.run();
    } finally {
      present.decrementAndGet();
      finished.incrementAndGet();
    }
  }

  public int present() {
    return present.get();
  }

  /** The most there ever were, once that many calls are over. */
  public int mostOf(int calls) {
    await().untilAsserted(() -> assertThat(finished).hasValue(calls));
    return most.get();
  }
}
