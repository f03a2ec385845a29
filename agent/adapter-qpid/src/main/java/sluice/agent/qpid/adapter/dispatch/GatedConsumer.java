package sluice.agent.qpid.adapter.dispatch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static sluice.agent.qpid.adapter.RuntimeAccess.AGENT;
import static sluice.agent.qpid.adapter.RuntimeAccess.LOG;
import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.qpid.server.message.MessageInstance;
import org.apache.qpid.server.model.Protocol;
import org.apache.qpid.server.queue.QueueConsumer;
import org.apache.qpid.server.queue.QueueEntry;
import org.jspecify.annotations.Nullable;
import sluice.agent.qpid.adapter.ClientIdentities;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deferral;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;
import sluice.spi.shape.RemovalRules;

/**
 * The gate of one consumer. Only its connection's I/O thread of the moment pulls messages for it,
 * which keeps calls to the gate apart.
 */
final class GatedConsumer {
  /** A wake waits no longer for the I/O thread, which may be busy with a full socket. */
  private static final long PULL_TIMEOUT_MILLIS = 50;

  /** Why the latest pull left a message in its queue. */
  private enum Refusal {
    NONE,

    /** Another consumer was taking it just then, or had just given an earlier one back. */
    CONTENDED,

    /** The gate holds it, and will wake the consumer. */
    HELD,

    /** See {@link WithheldContent}. */
    WITHHELD
  }

  final Drain drain = new Drain();

  private final WeakReference<QueueConsumer<?, ?>> consumer;
  private final AddressResolver addresses;
  private final QueueCounts counts;
  private final Deferral deferral;
  private final ManagedConsumer managed;
  private final ConsumerGate gate;
  private final RemovalRules removals;
  private final UnsettledMessages unsettled;
  private final GatedMessage current;
  private final AtomicBoolean hasTimer = new AtomicBoolean();

  private volatile Refusal refusal = Refusal.NONE;
  private volatile boolean closed;

  /** Opened by the first pull that starts after a wake and finds nothing more to send. */
  private volatile @Nullable CountDownLatch wake;

  // These describe the pull that is under way.
  private boolean isPulling;

  private int returnsAtStart;
  private WeakReference<@Nullable QueueEntry> lackedCredit = new WeakReference<>(null);
  private int claim = EntryClaims.NONE;
  private @Nullable CountDownLatch answeredWake;

  GatedConsumer(QueueConsumer<?, ?> consumer, QueueCounts counts) {
    this.counts = counts;
    this.consumer = new WeakReference<>(consumer);
    addresses = new AddressResolver(consumer.getQueue());
    // A browser that gets no message takes that for the end of the queue.
    boolean browses = !consumer.acquires();
    deferral = browses || isBasicGet(consumer) ? Deferral.NONE : Deferral.ANY;

    Client client = ClientIdentities.of(consumer.getSession());
    removals = RUNTIME.contentRemoval().rulesFor(client, Operation.SUBSCRIBE);
    managed = RUNTIME.newConsumer(client, browses ? Operation.QUERY : Operation.SUBSCRIBE);
    gate =
        managed.newGate(
            RUNTIME.newTrigger(this::dispatch), this::stillWaits, browses ? () -> 0 : counts);
    unsettled = new UnsettledMessages(managed, gate, counts);
    current = new GatedMessage(unsettled, counts);
    gate.prepare(addresses.current());
    if (isBasicGet(consumer) && RUNTIME.features().gatesConsumers()) {
      LOG.leftAlone(
          "basic.get",
          "a client that polls with basic.get cannot be slowed, though its messages count toward the limits");
    }
  }

  void pullStarts() {
    isPulling = true;
    returnsAtStart = counts.returns.get();
    answeredWake = wake;
    if (refusal != Refusal.NONE) {
      gate.noteWithheld(false);
      refusal = Refusal.NONE;
    }
  }

  /** Whether a policy removes content from the message for this consumer. */
  boolean withholds(QueueEntry entry) {
    current.take(entry);
    try {
      List<Address> possible = addresses.allPossibleOf(entry.getMessage());
      if (possible == null) {
        LOG.leftAlone(
            "unknown topic",
            "a message that does not show its topic is not delivered through a wildcard while a policy removes content");
      } else if (possible.stream().allMatch(each -> removals.ruleFor(each, current) == null)) {
        return false;
      }
    } finally {
      current.clear();
    }
    noteWithheld();
    return true;
  }

  /** Notes that its next message stays in the queue for its content, and tries again later. */
  void noteWithheld() {
    refusal = Refusal.WITHHELD;
    notifyAfter(WithheldContent.RETRY_MILLIS);
    gate.noteWithheld(true);
  }

  /** Whether the gate has let that message go, and the consumer then lacked the credit for it. */
  boolean lackedCreditFor(QueueEntry entry) {
    return lackedCredit.get() == entry;
  }

  void noteLackOfCredit(QueueEntry entry) {
    lackedCredit = new WeakReference<>(entry);
  }

  /** Records a message that was admitted earlier, and now has its credit. */
  void pass(QueueEntry entry) {
    lackedCredit = new WeakReference<>(null);
    current.take(entry);
    try {
      gate.admit(addresses.of(entry.getMessage()), current, Deferral.NONE);
    } finally {
      current.clear();
    }
  }

  /** Whether the message may go now. If so it is charged. */
  boolean admits(QueueConsumer<?, ?> taker, QueueEntry entry) {
    if (!isPulling) {
      return true; // The pull began before an attach, so its end would go unseen.
    }
    // The broker may not have noticed yet that the previous message used the last credit.
    taker.getTarget().updateNotifyWorkDesired();
    if (!taker.isNotifyWorkDesired()) {
      return false;
    }
    if (deferral == Deferral.ANY && taker.getQueue().getConsumerCount() > 1) {
      claim = EntryClaims.tryClaim(entry);
      if (claim == EntryClaims.NONE || !entry.isAvailable()) {
        refusal = Refusal.CONTENDED;
        return false;
      }
    }

    if (refusesForAReturn()) {
      return false;
    }

    Address address = addresses.of(entry.getMessage());
    boolean isAdmitted;
    current.take(entry);
    try {
      isAdmitted = gate.admit(address, current, deferral);
      if (!isAdmitted && gate.waitsForWindow() && drain.opensWindow()) {
        managed.ranDry();
        isAdmitted = gate.admit(address, current, deferral);
      }
    } finally {
      current.clear();
    }
    if (!isAdmitted) {
      refusal = Refusal.HELD;
    }
    return isAdmitted && !refusesForAReturn();
  }

  /** Takes the message that the broker is about to send, or null if there is none. */
  void pullEnded(QueueConsumer<?, ?> taker, @Nullable MessageInstance taken) {

    isPulling = false;
    EntryClaims.release(claim);
    claim = EntryClaims.NONE;

    if (taken != null) {
      drain.end();
      if (taker.acquires()) {
        unsettled.sending(taker, taken);
      } else {
        unsettled.notSent();
      }
      return;
    }
    unsettled.notSent();
    if (refusal == Refusal.CONTENDED || (refusal == Refusal.HELD && unsettled.hasJustMadeRoom())) {
      taker.notifyWork();
    } else if (answeredWake != null) {
      answeredWake.countDown();
    }
  }

  /** Whether the broker should not tell the client yet that it has no message. */
  boolean defersEmptyAnswer() {
    if (refusal == Refusal.CONTENDED) {
      return true;
    }
    long millis = refusal == Refusal.HELD ? drain.millisToWait() : 0;
    if (millis == 0) {
      drain.end();
      return false;
    }
    notifyAfter(millis);
    return true;
  }

  /** Whether it was refused, and Sluice will notify it. Any thread may ask. */
  boolean isHeld() {
    Refusal latest = refusal;
    return latest == Refusal.HELD || latest == Refusal.WITHHELD;
  }

  void close() {
    closed = true;
    gate.close();
  }

  /**
   * Whether a message has come back since the broker chose this one. Under {@code limit.in-flight}
   * that frees a place, which must go to the earlier message, so the pull has to start again.
   */
  private boolean refusesForAReturn() {
    if (deferral == Deferral.NONE || counts.returns.get() == returnsAtStart) {
      return false;
    }
    refusal = Refusal.CONTENDED;
    return true;
  }

  /** Makes the I/O thread pull again. Waiting for that shows whether the reservation was used. */
  private boolean dispatch() throws InterruptedException {
    QueueConsumer<?, ?> taker = consumer.get();
    if (taker == null || closed) {
      close();
      return false;
    }
    CountDownLatch pulled = new CountDownLatch(1);
    wake = pulled;
    taker.notifyWork();
    if (taker.isNotifyWorkDesired()) {
      pulled.await(PULL_TIMEOUT_MILLIS, MILLISECONDS);
    }
    wake = null;
    return false;
  }

  /** Whether the message that it was refused may still be there for it. */
  private boolean stillWaits() {
    QueueConsumer<?, ?> taker = consumer.get();
    return taker != null && !closed && (refusal != Refusal.NONE || !taker.isNotifyWorkDesired());
  }

  /** One timer is enough, since the pull that it causes sets the next. */
  private void notifyAfter(long millis) {
    if (hasTimer.compareAndSet(false, true)) {
      AGENT.after(
          millis,
          () -> {
            hasTimer.set(false);
            QueueConsumer<?, ?> taker = consumer.get();
            if (taker != null && !closed) {
              taker.notifyWork();
            }
          });
    }
  }

  /**
   * For each {@code basic.get} of AMQP 0-8 to 0-9-1, the broker makes a consumer without a name.
   */
  private static boolean isBasicGet(QueueConsumer<?, ?> consumer) {
    Protocol protocol = consumer.getSession().getAMQPConnection().getProtocol();
    return protocol != Protocol.AMQP_1_0
        && protocol != Protocol.AMQP_0_10
        && consumer.getName().endsWith("|");
  }
}
