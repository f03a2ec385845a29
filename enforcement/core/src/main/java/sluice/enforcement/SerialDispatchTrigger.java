package sluice.enforcement;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import sluice.spi.dispatch.DispatchTrigger;

/** Runs a provider's dispatch on the wake threads, one call at a time. */
public final class SerialDispatchTrigger implements DispatchTrigger {

  private final Dispatcher dispatcher;
  private final Executor threads;
  private final EnforcementLog faults;
  private final ConcurrentLinkedQueue<Runnable> afterNextDispatch = new ConcurrentLinkedQueue<>();
  private final AtomicBoolean running = new AtomicBoolean();

  public SerialDispatchTrigger(Enforcer enforcer, Dispatcher dispatcher) {
    this.dispatcher = dispatcher;
    this.threads = enforcer.wakeThreads;
    this.faults = enforcer.faults;
  }

  @Override
  public void wake(Runnable afterwards) {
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
      faults.fault("waking a consumer", fault);
    }
    // Cleared before the check: a wake that found it set has left its action for us to see.
    running.set(false);
    if (again || !afterNextDispatch.isEmpty()) {
      runUnlessRunning();
    }
  }
}
