package sluice.spi.drop;

import java.util.List;

/**
 * Lets the core scan one queue or subscription and remove messages from it. A handle must not refer
 * to its queue. Each scan calls it on one thread, with no lock held.
 *
 * @param <Q> the provider's queue
 */
public interface QueueHandle<Q, T extends WaitingMessage> {
  /** Whether a queue can be scanned. */
  enum State {
    /** Its broker is not ready yet. */
    STARTING,
    SERVING,
    /** It was deleted, or its broker is stopping. */
    GONE
  }

  /** Runs a scan on a thread that may take the queue's locks. */
  void execute(Q queue, Runnable scan);

  /**
   * At least the {@link WaitingMessage#stamp} of any message so far, and below that of most to
   * come. Takes no lock.
   */
  long newestStamp(Q queue);

  State state(Q queue);

  /**
   * Shows the queue to a {@link DropController#dropScan}, and takes that scan's drops out of every
   * consumer's reach.
   */
  List<Drop<T>> selectDrops(Q queue, DropController controller) throws Exception;

  /**
   * Whether the provider's expiry path has room for the message. Asked during {@link #selectDrops}.
   */
  boolean canExpire(Q queue, T message);

  /**
   * Discards or expires a selected message. False, with nothing done, if there is no room for it as
   * a dead letter.
   */
  boolean dispose(Q queue, Drop<T> drop) throws Exception;

  /** Returns selected messages to the queue. */
  void putBack(Q queue, List<Drop<T>> refused) throws Exception;

  /** Lets the queue dispatch again, once all of a scan's drops are disposed of or put back. */
  default void resume(Q queue, List<Drop<T>> drops) throws Exception {}
}
