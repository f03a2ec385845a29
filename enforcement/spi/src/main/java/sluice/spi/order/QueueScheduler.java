package sluice.spi.order;

import java.util.Collection;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Chooses which of one queue's waiting messages goes next. It keeps a sub-queue for each traffic
 * class and key, and skips those that must wait. The provider keeps the messages: its adapter adds
 * an entry for each one that it has within reach, and removes that when the message stops waiting.
 *
 * <p>Its lock is taken after the provider's, and it never calls the provider.
 *
 * @param <M> the adapter's handle on a message
 */
public interface QueueScheduler<M> {
  /** The place of one waiting message. */
  interface Entry<M> {
    /** Null once it has been removed. */
    @Nullable M message();

    /** Equal for two entries that are in one sub-queue. */
    Object standing();
  }

  /**
   * Goes through the messages that may be sent now, best first, for one consumer or for one pass
   * over all consumers. The provider's lock on the queue must be held from {@link #next} until that
   * message has been sent, refused or passed over.
   */
  interface Selection<M> {
    /**
     * The best message that was not passed over. If there is none but some must wait, the queue's
     * trigger will be woken.
     */
    @Nullable Entry<M> next();

    /** Leaves out the latest message from now on, as when a selector rejects it. */
    void passOver();

    /** Leaves out the latest message and the rest of its sub-queue. */
    void passOverSubQueue();

    /** How many messages of the latest one's sub-queue were passed over. */
    int passedInSubQueue();

    /** Forgets what was passed over, and frees the memory for that. */
    void reset();
  }

  /** How many entries the sub-queue of that key has. */
  int countOf(SortKey sortKey);

  /** Whether the memory budget has room for another such entry. */
  boolean hasRoomFor(SortKey sortKey);

  /**
   * Adds a message behind all others, whether or not there is room.
   *
   * @param ageNanos how long it has waited already
   */
  Entry<M> add(SortKey sortKey, M message, long ageNanos);

  /**
   * Adds a message that has been with a consumer, ahead of all that have not.
   *
   * @param stamp orders it among those that came back; see {@link WaitingMessage#stamp}
   * @param failures how many of its deliveries have failed, by the provider's count
   */
  Entry<M> addReturned(SortKey sortKey, M message, long ageNanos, long stamp, int failures);

  /** Harmless to repeat. */
  void remove(Entry<M> entry);

  /** Gives a newer message the place of the one that it replaces, if it may have that. */
  void moveUp(Entry<M> newer, Entry<M> replaced);

  /**
   * Removes all entries, so that their messages can be added again under another policy. Those that
   * wait for a retry then wait no longer than they would have.
   */
  void startOver(Collection<Entry<M>> all);

  Selection<M> newSelection();

  /** Up to that many messages that are likely to go soon, for a provider that must load them. */
  List<M> upcoming(int most);

  /** Whether it keeps some message from consumers now, or did a moment ago. Takes no lock. */
  boolean holdsSome();
}
