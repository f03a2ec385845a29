package sluice.agent.jms;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.spi.application.ApplicationThread;

/** Keeps the state of each thread, which all copies of the JMS API share. */
public final class ThreadStates {
  @SuppressWarnings("ThreadLocalUsage") // The agent has one instance.
  private final ThreadLocal<@Nullable ThreadState> states = new ThreadLocal<>();

  private final Supplier<ApplicationThread> newThread;

  ThreadStates(Supplier<ApplicationThread> newThread) {
    this.newThread = newThread;
  }

  public ThreadState current() {
    ThreadState caller = states.get();
    if (caller == null) {
      caller = new ThreadState(this, newThread.get());
      states.set(caller);
    }
    return caller;
  }

  @Nullable ThreadState currentIfAny() {
    return states.get();
  }
}
