package sluice.agent.qpid.adapter.dispatch;

import static java.util.Objects.requireNonNull;

import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.qpid.server.queue.QueueConsumer;
import org.jspecify.annotations.Nullable;

/** Passes over the consumers that Sluice holds back. */
final class UnheldConsumers implements Iterator<QueueConsumer<?, ?>> {
  private final Iterator<QueueConsumer<?, ?>> all;
  private @Nullable QueueConsumer<?, ?> found;

  UnheldConsumers(Iterator<QueueConsumer<?, ?>> all) {
    this.all = all;
  }

  @Override
  public boolean hasNext() {
    while (found == null && all.hasNext()) {
      QueueConsumer<?, ?> consumer = all.next();
      GatedConsumer gated = GatedConsumers.find(consumer);
      found = gated != null && gated.isHeld() ? null : consumer;
    }
    return found != null;
  }

  @Override
  public QueueConsumer<?, ?> next() {
    if (!hasNext()) {
      throw new NoSuchElementException();
    }
    QueueConsumer<?, ?> next = requireNonNull(found);
    found = null;
    return next;
  }
}
