package sluice.agent.artemis.adapter.order;

import static java.util.Objects.requireNonNull;

import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.utils.collections.LinkedListIterator;
import org.jspecify.annotations.Nullable;

/**
 * A consumer's iterator over a bridge's sorted queue. It gives the {@link UnconfirmedMessages}
 * first, and then what the usual iterator gives. Used under the queue's monitor.
 */
final class UnconfirmedFirstIterator implements LinkedListIterator<MessageReference> {
  private final QueueImpl queue;
  private final SortedQueue sorted;
  private final LinkedListIterator<MessageReference> usual;

  /** The unconfirmed message that was given last, unless it has been removed or repeated. */
  private UnconfirmedMessages.@Nullable Node offered;

  /** The last one that this consumer's filter has passed over. Others may still take it. */
  private UnconfirmedMessages.Node place;

  UnconfirmedFirstIterator(
      QueueImpl queue, SortedQueue sorted, LinkedListIterator<MessageReference> usual) {
    this.queue = queue;
    this.sorted = sorted;
    this.usual = usual;
    place = sorted.unconfirmed.head;
  }

  @Override
  public boolean hasNext() {
    return firstUnconfirmed() != null || usual.hasNext();
  }

  @Override
  public MessageReference next() {
    offered = firstUnconfirmed();
    return offered != null ? requireNonNull(offered.get()) : usual.next();
  }

  @Override
  public void repeat() {
    if (offered == null) {
      usual.repeat();
    }
    offered = null;
  }

  @Override
  public void remove() {
    MessageReference taken = offered == null ? null : requireNonNull(offered.get());
    offered = null;
    if (taken == null) {
      usual.remove();
    } else if (PriorityLists.isWaiting(taken)) {
      PriorityLists.unlink(
          queue,
          sorted.schedule() != null ? QueueSchedule.LEVEL : PriorityLists.levelOf(queue, taken),
          taken);
    }
  }

  /** Part of the interface in newer versions, and not called on a consumer's iterator. */
  public Object removeLastElement() {
    MessageReference taken = requireNonNull(requireNonNull(offered).get());
    remove();
    return taken;
  }

  @Override
  public void close() {
    usual.close();
  }

  private UnconfirmedMessages.@Nullable Node firstUnconfirmed() {
    place = offered != null ? offered : place;
    offered = null;
    return sorted.unconfirmed.after(place);
  }
}
