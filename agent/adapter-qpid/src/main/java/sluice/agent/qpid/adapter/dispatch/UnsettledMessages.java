package sluice.agent.qpid.adapter.dispatch;

import static java.util.Objects.requireNonNull;
import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.qpid.server.message.MessageInstance;
import org.apache.qpid.server.message.MessageInstance.ConsumerAcquiredState;
import org.apache.qpid.server.message.MessageInstance.EntryState;
import org.apache.qpid.server.message.MessageInstance.StealableConsumerAcquiredState;
import org.apache.qpid.server.queue.QueueConsumer;
import org.apache.qpid.server.util.StateChangeListener;
import org.jspecify.annotations.Nullable;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.dispatch.Settlement;

/**
 * Follows one consumer's messages until they are settled, by the states of their queue entries,
 * which every protocol changes alike. A message is followed only if a window or the core needs it.
 *
 * <p>An entry is locked to its consumer while it is sent, and unlocked afterwards. An
 * acknowledgement locks it again, also inside a transaction, and the commit dequeues it.
 */
final class UnsettledMessages {
  private final ManagedConsumer managed;
  private final ConsumerGate gate;
  private final QueueCounts counts;
  private final AtomicInteger inFlight = new AtomicInteger();
  private volatile boolean areAcknowledgedByClient;

  // These belong to the thread that pulls.
  private @Nullable Deliveries deliveries;
  private boolean isCounting;
  private int inFlightWhenAsked;

  /** The message that the core has just recorded; null if it has not. */
  private @Nullable Long recorded;

  UnsettledMessages(ManagedConsumer managed, ConsumerGate gate, QueueCounts counts) {
    this.counts = counts;
    this.managed = managed;
    this.gate = gate;
  }

  /** The messages that the consumer has not finished with. They are counted from the first call. */
  int inFlight() {
    isCounting = true;
    inFlightWhenAsked = inFlight.get();
    return inFlightWhenAsked;
  }

  /** False until a message is seen to wait for the client. The broker may settle them itself. */
  boolean areAcknowledgedByClient() {
    return areAcknowledgedByClient;
  }

  /** Whether another thread freed a place while the gate was finding the window full. */
  boolean hasJustMadeRoom() {
    return gate.waitsForWindow() && inFlight.get() < inFlightWhenAsked;
  }

  /** Where the core records the message that is passing the gate. */
  Deliveries record(long id) {
    if (deliveries == null) {
      deliveries = RUNTIME.newDeliveries();
    }
    recorded = id;
    return deliveries;
  }

  /** The message that passed the gate is locked to the consumer, and about to be sent. */
  void sending(QueueConsumer<?, ?> consumer, MessageInstance entry) {
    if (isCounting || recorded != null) {
      inFlight.incrementAndGet();
      entry.addStateChangeListener(new Listener(consumer, entry.getDeliveryCount(), takeRecord()));
    }
  }

  /** The message that passed the gate has gone elsewhere, or exceeds the consumer's credit. */
  void notSent() {
    Deliveries.Pending record = takeRecord();
    if (record != null) {
      record.settle(Settlement.FAILED);
    }
  }

  private Deliveries.@Nullable Pending takeRecord() {
    Long id = recorded;
    recorded = null;
    return id == null ? null : requireNonNull(deliveries).take(id);
  }

  /** Follows one delivery. Any of the broker's threads may call it. */
  private final class Listener implements StateChangeListener<MessageInstance, EntryState> {
    private final QueueConsumer<?, ?> consumer;
    private final int earlierFailures;
    private final Deliveries.@Nullable Pending record;
    private final AtomicBoolean isInFlight = new AtomicBoolean(true);

    Listener(
        QueueConsumer<?, ?> consumer, int earlierFailures, Deliveries.@Nullable Pending record) {
      this.consumer = consumer;
      this.earlierFailures = earlierFailures;
      this.record = record;
    }

    @Override
    public void stateChanged(MessageInstance entry, EntryState before, EntryState after) {
      try {
        if (!isOwn(before)) {
          return; // The late news of an earlier consumer's release.
        }
        if (!isOwn(after)) {
          entry.removeStateChangeListener(this);
          if (record != null) {
            if (after.getState() == MessageInstance.State.AVAILABLE) {
              counts.returns.incrementAndGet();
            }
            record.settle(outcome(entry, after));
          }
          leaveWindow();
        } else if (!(after instanceof StealableConsumerAcquiredState)) {
          leaveWindow();
        } else if (!areAcknowledgedByClient && consumer.getUnacknowledgedMessages() > 0) {
          areAcknowledgedByClient = true;
        }
      } catch (Throwable fault) {
        RUNTIME.settlementFault(fault);
      }
    }

    @SuppressWarnings("ReferenceEquality")
    private boolean isOwn(EntryState state) {
      return state instanceof ConsumerAcquiredState
          && ((ConsumerAcquiredState<?>) state).getConsumer() == consumer;
    }

    /** A message that becomes a dead letter is dequeued too, but with one more failure. */
    private Settlement outcome(MessageInstance entry, EntryState after) {
      if (after.isDispensed() && entry.getDeliveryCount() <= earlierFailures) {
        return Settlement.ACKNOWLEDGED;
      }
      return entry.expired() ? Settlement.EXPIRED : Settlement.FAILED;
    }

    /** The broker does not look at its queue again after an acknowledgement. */
    private void leaveWindow() {
      if (isInFlight.getAndSet(false)) {
        inFlight.decrementAndGet();
        if (managed.hasWindow()) {
          managed.consumed(1);
          if (gate.waitsForWindow()) {
            consumer.notifyWork();
          }
        }
      }
    }
  }
}
