package sluice.testkit;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.dispatch.Settlement;

/**
 * A transacted consumer of a {@link FakeQueue}, with unlimited prefetch. The queue's monitor guards
 * it.
 */
final class FakeConsumer implements BrokerUnderTest.TestConsumer {
  private final FakeQueue queue;
  private final ConsumerGate gate;
  private final Runnable onClose;

  /** Its unsettled messages, each with what was sent for it. */
  private final Map<FakeMessage, MessageContent> prefetched = new LinkedHashMap<>();

  private final List<FakeMessage> received = new ArrayList<>();

  FakeConsumer(ManagedConsumer managed, FakeQueue queue, Runnable onClose) {
    this.queue = queue;
    this.onClose = onClose;
    gate = managed.newGate(queue.trigger, () -> false, queue::size);
    gate.takesFrom(() -> queue.scheduler);
    gate.prepare(queue.address);
  }

  /** Takes the message if its gate admits it. */
  boolean offer(FakeMessage message) {
    if (!gate.admit(queue.address, message)) {
      return false;
    }
    FakeMessage.Copy shaped = (FakeMessage.Copy) gate.takeShaped();
    prefetched.put(message, shaped == null ? message.content : shaped.content);
    return true;
  }

  @Override
  public @Nullable MessageContent poll() {
    synchronized (queue) {
      for (FakeMessage next : new ArrayList<>(prefetched.keySet())) {
        MessageContent sent = prefetched.remove(next);
        if (!next.hasExpired()) {
          received.add(next);
          return sent;
        }
        queue.settle(next, Settlement.EXPIRED);
      }
      return null;
    }
  }

  @Override
  public void commit() {
    settleReceived(message -> queue.settle(message, Settlement.ACKNOWLEDGED));
  }

  @Override
  public void rollBack() {
    settleReceived(queue::fail);
  }

  @Override
  public void close() {
    synchronized (queue) {
      queue.removeConsumer(this);
      gate.close();
      prefetched.keySet().forEach(queue::giveBack);
      prefetched.clear();
      settleReceived(queue::fail);
    }
    onClose.run();
  }

  private void settleReceived(Consumer<FakeMessage> end) {
    synchronized (queue) {
      received.forEach(end);
      received.clear();
      queue.dispatch();
    }
  }
}
