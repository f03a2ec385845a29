package sluice.agent.artemis.adapter.dispatch;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.lang.ref.WeakReference;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.AmqpLinkMark;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.DiscardingQueues;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.agent.artemis.adapter.PeerBrokers;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.artemis.adapter.order.OrderHooks;
import sluice.agent.artemis.adapter.shape.ShapedMessage;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deferral;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;
import sluice.spi.order.QueueScheduler;

/**
 * The gate and delivery state of one Artemis consumer or bridge. The broker's lock on that consumer
 * or bridge guards the gate.
 */
final class GatedConsumer {
  /** While a consumer is paced, its chunks are no longer than an ordinary bulk message. */
  private static final long PACED_CHUNK_BYTES = 16_384;

  private static final long PACED_FOR_NANOS = SECONDS.toNanos(1);
  private static final long DELIVERY_TIMEOUT_SECONDS = 1;

  /** Whether any message has had an {@link AmqpLinkMark}, which a client must then not get. */
  private static volatile boolean everMarked;

  final CreditLoan loan = new CreditLoan();

  private final WeakReference<Consumer> consumer;
  private final WeakReference<Queue> queue;
  private final AddressResolver addresses;
  private final WireSize wire;
  private final Deferral deferral;
  private final boolean browses;

  /**
   * Whether a large message is paced piece by piece. Not to a client in this JVM: it has no link to
   * share, and a bean reads the pieces inside its transaction.
   */
  private final boolean pacesPieces;

  private final MessageAges ages;

  /** Whether it is on an AMQP broker connection. */
  private final boolean marksForAmqp;

  private final ManagedConsumer managed;
  private final DispatchTrigger trigger;
  private final ConsumerGate gate;

  private final AtomicLong admissions = new AtomicLong();
  private final AtomicLong refusals = new AtomicLong();
  private final GatedMessage current;
  private final AtomicReference<@Nullable Runnable> afterHold = new AtomicReference<>();

  /** From a refusal until the next admission, or until a wake finds nothing left to send. */
  private volatile boolean held;

  private volatile boolean heldSinceLastAsked;
  private volatile boolean heldInChunks;
  private volatile long admittedAtPull;
  private final AtomicLong pulls = new AtomicLong();
  private volatile long heldAtNanos = System.nanoTime() - PACED_FOR_NANOS;
  private volatile long longestChunk = Long.MAX_VALUE;

  /**
   * The shaped version of the message that has just passed the gate. The same thread goes on to
   * send it.
   */
  private @Nullable ShapedMessage version;

  private long versionedId;

  /** What resumes an AMQP message whose frame was refused. */
  private volatile @Nullable Runnable resumeFrames;

  GatedConsumer(
      Consumer consumer,
      Queue queue,
      Client client,
      Operation operation,
      AddressResolver addresses,
      WireSize wire,
      MessageAges ages) {
    this.consumer = new WeakReference<>(consumer);
    this.queue = new WeakReference<>(queue);
    this.addresses = addresses;
    this.wire = wire;
    browses = operation == Operation.QUERY;
    this.ages = ages;
    marksForAmqp = wire == WireSize.AMQP && (client.relay || client.claimsToBeBroker);
    current = new GatedMessage(wire, ages, addresses);
    // The broker ends an OpenWire pull after ten seconds, which would cut a held browse short.
    deferral =
        operation == Operation.QUERY
            ? (wire == WireSize.OPENWIRE ? Deferral.NONE : Deferral.ANY)
            : DiscardingQueues.includes(queue) ? Deferral.BRIEF : Deferral.ANY;
    pacesPieces = deferral != Deferral.BRIEF && client.remote != null;
    trigger = RUNTIME.newTrigger(this::dispatch);
    managed = RUNTIME.newConsumer(client, operation);
    gate =
        managed.newGate(
            trigger,
            () -> held,
            operation == Operation.QUERY ? () -> 0 : UndeliveredCount.of(queue));
    if (consumer instanceof ServerConsumerImpl
        && PeerBrokers.acknowledgesInBatches(
            BrokerInternals.sessionOf((ServerConsumerImpl) consumer))) {
      gate.ignoreAcknowledgements();
    }
    if (!browses) {
      gate.takesFrom(() -> OrderHooks.schedulerOf(this.queue.get()));
    }
    gate.prepare(addresses.current());
  }

  /**
   * Whether the message may go now.
   *
   * @param inChunks whether its body will pass the gate piece by piece
   */
  boolean admits(MessageReference reference, boolean inChunks) {
    Address address = addresses.of(reference.getMessage());
    Consumer target = consumer.get();
    if (wire == WireSize.CORE) {
      loan.sent(reference.getMessage().getPriority());
    }

    current.take(
        reference,
        target instanceof ServerConsumerImpl ? (ServerConsumerImpl) target : null,
        wire.of(reference.getMessage()),
        inChunks && pacesPieces);
    try {
      boolean isSentAgain = target instanceof BridgeImpl && OrderHooks.isSentAgain(reference);
      boolean admitted = gate.admit(address, current, isSentAgain ? Deferral.NONE : deferral);
      if (admitted) {
        noteVersion(reference);
        mark(reference);
      }
      return (admitted || !gate.waitsForWindow()) && note(admitted);
    } finally {
      current.clear();
    }
  }

  boolean isHeld() {
    return gate.isWaiting() || gate.waitsForWindow();
  }

  boolean hasVersionOf(long messageId) {
    return version != null && versionedId == messageId;
  }

  @Nullable ShapedMessage takeVersionOf(long messageId) {
    ShapedMessage taken = hasVersionOf(messageId) ? version : null;
    version = null;
    return taken;
  }

  boolean admitsChunk(MessageReference reference, long usualBytes) {
    longestChunk = wasHeldLately() ? PACED_CHUNK_BYTES : Long.MAX_VALUE;
    return admitsPart(reference, usualBytes);
  }

  /** The length of an AMQP message's frames until it is next refused. */
  int frameBytes(int usual) {
    longestChunk = RUNTIME.features().paces() ? Math.min(usual, PACED_CHUNK_BYTES) : usual;
    return (int) longestChunk;
  }

  boolean admitsFrame(MessageReference reference, long bytesLeft, Runnable resume) {
    resumeFrames = resume;
    boolean admitted = admitsPart(reference, bytesLeft);
    if (admitted) {
      resumeFrames = null;
    }
    return admitted;
  }

  /**
   * Counts an acknowledgement, and restarts delivery if the gate waits for room in the window. The
   * broker does not look at its queue again after an acknowledgement.
   */
  void acknowledged() {
    if (managed.hasWindow()) {
      managed.consumed(1);
      Queue from = queue.get();
      if (gate.waitsForWindow() && from != null) {
        from.deliverAsync();
      }
    }
  }

  /** Called before the broker tries a delivery for a client whose buffer is empty. */
  void pulling() {
    admittedAtPull = admissions.get();
    pulls.incrementAndGet();
    if (gate.waitsForWindow()) {
      managed.ranDry();
    }
  }

  private boolean admitsPart(MessageReference reference, long usualBytes) {
    if (!pacesPieces) {
      return true;
    }
    current.take(reference, null, Math.min(usualBytes, longestChunk), false);
    try {
      heldInChunks = true; // Before asking, since the wake may come at once.
      boolean admitted = gate.admitPart(addresses.of(reference.getMessage()), current);
      heldInChunks = !admitted;
      return note(admitted);
    } finally {
      current.clear();
    }
  }

  /** How many messages had passed the gate when the client last asked for one. */
  long admittedAtPull() {
    return admittedAtPull;
  }

  /** How often the client has asked for a message with its buffer empty. */
  long pulls() {
    return pulls.get();
  }

  /** How many messages have passed the gate. */
  long admitted() {
    return admissions.get();
  }

  boolean speaks(WireSize protocol) {
    return wire == protocol;
  }

  long longestChunk() {
    return longestChunk;
  }

  /**
   * Runs the action, in place of any earlier one, when the gate stops holding this consumer.
   * Returns false, and does nothing, if it is not held.
   */
  boolean runAfterHold(Runnable action) {
    if (waitsForScheduler()) {
      held = true;
    }
    if (!held) {
      return false;
    }
    afterHold.set(action);
    if (!held) {
      endHold();
    } else if (!gate.isWaiting()) {
      trigger.wake(); // The held message may have gone elsewhere; a wake finds that out.
    }
    return true;
  }

  /** Whether its queue's scheduler keeps messages back that it might take. */
  boolean waitsForScheduler() {
    QueueScheduler<?> scheduler = browses ? null : OrderHooks.schedulerOf(queue.get());
    return scheduler != null && scheduler.holdsSome();
  }

  boolean wasHeldLately() {
    return held || System.nanoTime() - heldAtNanos < PACED_FOR_NANOS;
  }

  boolean wasHeldSinceLastAsked() {
    boolean was = heldSinceLastAsked;
    heldSinceLastAsked = gate.isWaiting();
    return was || heldSinceLastAsked;
  }

  void close() {
    afterHold.set(null); // It refers to the consumer, which is this object's weak key.
    resumeFrames = null;
    held = false;
    gate.close();
  }

  private void mark(MessageReference reference) {
    if (marksForAmqp && AmqpLinkMark.put(reference, ages)) {
      everMarked = true;
    } else if (everMarked && wire == WireSize.AMQP) {
      AmqpLinkMark.remove(reference);
    }
  }

  private void noteVersion(MessageReference reference) {
    version = (ShapedMessage) gate.takeShaped();
    if (version != null) {
      ShapeHooks.everShaped = true;
      versionedId = reference.getMessageID();
    }
  }

  private boolean note(boolean admitted) {
    AtomicLong count = admitted ? admissions : refusals;
    count.lazySet(count.get() + 1);
    if (!admitted) {
      heldSinceLastAsked = true;
      if (!held) {
        heldAtNanos = System.nanoTime();
        held = true;
      }
    } else if (held) {
      heldAtNanos = System.nanoTime();
      endHold();
    }
    return admitted;
  }

  private void endHold() {
    held = false;
    Runnable action = afterHold.getAndSet(null);
    if (action != null) {
      action.run();
    }
  }

  /**
   * Makes the broker try delivery again. That runs on the queue's own executor; waiting for it
   * shows whether the reservation was used.
   */
  private boolean dispatch() throws InterruptedException {
    Consumer target = consumer.get();
    Queue from = queue.get();
    ServerConsumerImpl client =
        target instanceof ServerConsumerImpl ? (ServerConsumerImpl) target : null;
    if (target == null || from == null || (client != null && client.isClosed())) {
      close();
      return false;
    }
    Runnable resume = resumeFrames;
    if (resume != null) {
      resumeFrames = null;
      resume.run();
      return false;
    }
    long refusedBefore = refusals.get();
    boolean awaitsAnswer = afterHold.get() != null;
    CountDownLatch delivered = new CountDownLatch(1);
    try {
      if (client != null && (client.isBrowseOnly() || heldInChunks)) {
        client.promptDelivery();
      } else {
        from.deliverAsync();
      }
      from.getExecutor()
          .execute(
              () -> {
                // Not refused again: it lacks credit (not so if it awaits an answer), or the
                // message is gone.
                boolean gone = awaitsAnswer || from.getMessageCount() <= from.getDeliveringCount();
                if (held
                    && gone
                    && !heldInChunks
                    && refusals.get() == refusedBefore
                    && !gate.isWaiting()
                    && !waitsForScheduler()) {
                  endHold();
                }
                delivered.countDown();
              });
    } catch (RejectedExecutionException brokerStopping) {
      return false;
    }
    delivered.await(DELIVERY_TIMEOUT_SECONDS, SECONDS);
    return false;
  }
}
