package sluice.agent.jms;

import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.container.DeliveryScope;
import sluice.spi.application.ApplicationThread;

/** Keeps the state of each thread, which all copies of the JMS API share. */
public final class ThreadStates {
  @SuppressWarnings("ThreadLocalUsage") // The agent has one instance.
  private final ThreadLocal<@Nullable ThreadState> states = new ThreadLocal<>();

  private final Supplier<ApplicationThread> newThread;
  private final Supplier<DeliveryScope> scopes;

  ThreadStates(Supplier<ApplicationThread> newThread, Supplier<DeliveryScope> scopes) {
    this.scopes = scopes;
    this.newThread = newThread;
  }

  public ThreadState current() {
    ThreadState caller = states.get();
    if (caller == null) {
      caller = new ThreadState(this, newThread.get(), scopes.get());
      states.set(caller);
    }
    return caller;
  }

  @Nullable ThreadState currentIfAny() {
    return states.get();
  }
}
