package sluice.spi.dispatch;

/**
 * Makes the provider retry the dispatch of messages that it holds back for one or more gates. At
 * most one thread runs a trigger at a time, so a dispatch that blocks ties up only that thread.
 */
public interface DispatchTrigger {
  /** The provider's side. It is called with no lock held, and may block. */
  interface Dispatcher {
    /**
     * Offers the waiting messages to their gates before it returns.
     *
     * @return whether another call could send more
     */
    boolean dispatch() throws Exception;
  }

  /** Asks for a dispatch that starts later than this call. */
  default void wake() {
    wake(() -> {});
  }

  /** As {@link #wake()}, and runs the action after that dispatch. */
  void wake(Runnable afterwards);
}
