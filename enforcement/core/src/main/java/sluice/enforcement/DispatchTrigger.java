package sluice.enforcement;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Makes the provider retry the dispatch of messages that it holds back for one or more gates. At
 * most one thread runs a trigger at a time, so a dispatch that blocks ties up only that thread.
 */
public final class DispatchTrigger {
  /** The provider's side. It is called with no lock held, and may block. */
  public interface Dispatcher {
    /**
     * Offers the waiting messages to their gates before it returns.
     *
     * @return whether another call could send more
     */
    boolean dispatch() throws Exception;
  }

  private final Dispatcher dispatcher;
  private final Executor threads;
  private final FaultListener faults;
  private final ConcurrentLinkedQueue<Runnable> afterNextDispatch = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean running = new AtomicBoolean();

  DispatchTrigger(Dispatcher dispatcher, Executor threads, FaultListener faults) {
    this.dispatcher = dispatcher;
    this.threads = threads;
    this.faults = faults;
  }

  /** Asks for a dispatch that starts later than this call. */
  public void wake() {
    wake(() -> {});
  }

  /** Runs the action after a dispatch that starts later than this call. */
  void wake(Runnable afterwards) {
    afterNextDispatch.add(afterwards);
    runUnlessRunning();
  }

  private void runUnlessRunning() {
    if (running.compareAndSet(false, true)) {
      try {
        threads.execute(this::run);
      } catch (RuntimeException | Error noThread) {
        run(); // A lost wake would stall the consumer for good.
        throw noThread;
      }
    }
  }

  private void run() {
    List<Runnable> covered = new ArrayList<>();
    for (Runnable action; (action = afterNextDispatch.poll()) != null; ) {
      covered.add(action);
    }
    boolean again = false;
    try {
      try {
        again = dispatcher.dispatch();
      } finally {
        covered.forEach(Runnable::run);
      }
    } catch (Throwable fault) {
      faults.report("waking a consumer", fault);
    }
    // Cleared before the check: a wake that found it set has left its action for us to see.
    running.set(false);
    if (again || !afterNextDispatch.isEmpty()) {
      runUnlessRunning();
    }
  }
}
