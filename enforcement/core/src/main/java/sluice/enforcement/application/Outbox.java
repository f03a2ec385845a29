package sluice.enforcement.application;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.thread.ActiveObject;
import sluice.spi.application.BackgroundSender;
import sluice.spi.application.GatedMessage;
import sluice.spi.application.SendRefusal;
import sluice.spi.host.DetachAction;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.host.Printable;

/**
 * A queue of background sends for one connection and importance, with the thread that sends them in
 * order (the Active Object pattern). It holds copies of messages whose senders have gone on, and
 * originals whose senders wait.
 */
final class Outbox implements ActiveObject.Servant<OutboxEntry>, DetachAction {
  /** At a close, the rest goes unpaced after this long. */
  static final long PACED_FLUSH_NANOS = SECONDS.toNanos(5);

  private static final long STUCK_NANOS = SECONDS.toNanos(10);
  private static final long RETIRING_NANOS = SECONDS.toNanos(2);
  private static final long IDLE_NANOS = SECONDS.toNanos(5);

  /** One step of a wait: parks the thread once, and returns false if it may not wait for pacing. */
  interface WaitStep {
    boolean park() throws SendRefusal;
  }

  private final ApplicationGates gates;
  private final ConnectionState connectionState;
  private final int slot;
  private final BackgroundSender sender;
  private final MemoryLease memory;
  private final ActiveObject<OutboxEntry> queue = new ActiveObject<>("send", IDLE_NANOS, this);
  private final ClassLoader contextLoader = Thread.currentThread().getContextClassLoader();

  /** The newest entry of each session and destination. */
  private final Map<Object, OutboxEntry> newest = new ConcurrentHashMap<>();

  private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean sessionCloseClaimed = new AtomicBoolean();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable Thread sendThread;
  private volatile boolean hurried;

  /** The gate of the send thread, which alone uses it. */
  private @Nullable PolicySendGate sendGate;

  /** Set for good once it takes no more, so that senders meet the provider's own errors. */
  private volatile boolean shut;

  private Outbox(
      ApplicationGates gates, ConnectionState connectionState, int slot, BackgroundSender sender) {
    this.gates = gates;
    this.memory = gates.enforcer.memory.lease(MemoryUse.ASYNC_SENDS);
    this.connectionState = connectionState;
    this.slot = slot;
    this.sender = sender;
  }

  /** Null if nothing can be handed off now. */
  static @Nullable Outbox of(
      ApplicationGates gates,
      ConnectionState connectionState,
      int slot,
      Supplier<@Nullable BackgroundSender> opener) {
    Outbox known = connectionState.outboxes.get(slot);
    if (known != null || gates.outboxes.isExiting() || !connectionState.mayOpenOutbox()) {
      return known == null || known.shut || gates.outboxes.isExiting() ? null : known;
    }
    BackgroundSender sender = opener.get();
    if (sender == null) {
      connectionState.endHandOffs();
      return null;
    }
    Outbox fresh = new Outbox(gates, connectionState, slot, sender);
    boolean listed = gates.outboxes.add(fresh);
    gates.agent.onDetach(fresh);
    try {
      fresh.queue.start();
    } catch (RuntimeException | Error noThread) {
      fresh.retired();
      throw noThread;
    }
    // A close that began meanwhile may not have seen this one.
    if (listed
        && connectionState.outboxes.compareAndSet(slot, null, fresh)
        && connectionState.mayOpenOutbox()) {
      return fresh;
    }
    fresh.shut = true;
    fresh.queue.retireWhenEmpty();
    return of(gates, connectionState, slot, opener);
  }

  ActiveObject.Answer offer(OutboxEntry entry, int capacity) {
    memory.force(entry.bytes);
    // An empty one takes a message of any size.
    boolean fits = memory.overdraft() == 0 || queue.size() == 0;
    ActiveObject.Answer answer = fits ? queue.offer(entry, capacity) : ActiveObject.Answer.FULL;
    if (answer == ActiveObject.Answer.TAKEN) {
      newest.put(entry.orderKey, entry);
      if (entry.done) {
        newest.remove(entry.orderKey, entry);
      }
    } else {
      memory.give(entry.bytes);
    }
    if (answer == ActiveObject.Answer.RETIRED) {
      connectionState.outboxes.compareAndSet(slot, this, null);
    }
    return answer;
  }

  /** The newest entry of the same session and destination, which the message must not overtake. */
  @Nullable OutboxEntry lastFor(GatedMessage message) {
    return newest.isEmpty() ? null : newest.get(OutboxEntry.orderKeyOf(message));
  }

  /**
   * Waits until the condition holds. If the waiter cannot wait for pacing, the queue is sent
   * unpaced.
   */
  void await(BooleanSupplier done, WaitStep waitStep) throws SendRefusal {
    waiting.add(Thread.currentThread());
    try {
      while (!done.getAsBoolean()) {
        if (!waitStep.park()) {
          hurry();
          LockSupport.parkNanos(this, MILLISECONDS.toNanos(10));
        }
      }
    } finally {
      waiting.remove(Thread.currentThread());
    }
  }

  /**
   * Sends what is queued before the connection closes. That close also closes the outbox's session,
   * and must not race with the outbox's own closing of it.
   */
  void leaveToClose(long pacedUntilNanos) {
    boolean retiring = sessionCloseClaimed.getAndSet(true);
    flush(pacedUntilNanos);
    if (retiring) {
      awaitEnd(RETIRING_NANOS);
    }
  }

  private void awaitEnd(long nanos) {
    try {
      ended.await(nanos, NANOSECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  /**
   * Waits until all is sent: paced until the given time, and then for as long as the provider takes
   * any.
   */
  private void flush(long pacedUntilNanos) {
    if (Thread.currentThread().equals(sendThread)) {
      return;
    }
    shut = true;
    queue.retireWhenEmpty();
    waiting.add(Thread.currentThread());
    try (ThreadWait wait = new ThreadWait(gates, gates.unknown, gates.unknown)) {
      long movedNanos = System.nanoTime();
      // Not until it is empty: a sender may be about to offer.
      for (int left = queue.size(); !queue.isRetired(); ) {
        long now = System.nanoTime();
        if (now - pacedUntilNanos >= 0 || wait.isInterrupted()) {
          hurry();
        }
        if (now - movedNanos > STUCK_NANOS) {
          gates.log.warn(
              left
                  + " async sends are lost: the provider took none for 10 s while its connection was closing");
          return;
        }
        wait.park(Long.MAX_VALUE, () -> "async sends");
        movedNanos = queue.size() == left && hurried ? movedNanos : System.nanoTime();
        left = queue.size();
      }
    } finally {
      waiting.remove(Thread.currentThread());
    }
  }

  @Override
  public boolean handBack() {
    queue.retireWhenEmpty();
    return !gates.outboxes.contains(this);
  }

  @Override
  public void serve(OutboxEntry entry) {
    sendThread = Thread.currentThread();
    Thread.currentThread().setContextClassLoader(contextLoader);
    if (sendGate == null) {
      sendGate = new CallerState(gates).sendGate();
    }
    try {
      TrafficClass trafficClass = null;
      try {
        trafficClass = sendGate.passOrHurry(entry, () -> hurried || entry.isWithdrawn());
        if (trafficClass == null) {
          return;
        }
        PolicySendGate.count(trafficClass, entry.message, System.nanoTime() - entry.sinceNanos);
      } catch (RuntimeException | Error fault) {
        gates.log.fault("pacing a send", fault);
      }
      Thread.interrupted(); // Some providers fail a send for it, and nobody would be told.
      if (entry.beginSending()) {
        sender.send(
            entry.message, trafficClass, entry.awaited ? 0 : System.nanoTime() - entry.sinceNanos);
      }
    } catch (Exception | Error failure) {
      entry.failure = failure;
      if (entry.awaited) {
        return;
      }
      connectionState.failed(entry.message.address());
      shut = true;
      queue.retireWhenEmpty();
      gates.log.once(
          "async " + failure.getClass(),
          "an async send to "
              + Printable.quoted(entry.message.address().name)
              + " failed, and that message is lost: "
              + failure);
    }
  }

  @Override
  public void served(OutboxEntry entry) {
    entry.done = true;
    newest.remove(entry.orderKey, entry);
    memory.give(entry.bytes);
    waiting.forEach(LockSupport::unpark);
  }

  @Override
  public void retired() {
    gates.outboxes.remove(this);
    memory.end();
    waiting.forEach(LockSupport::unpark);
    try {
      if (!sessionCloseClaimed.getAndSet(true)) {

        sender.close();
      }
    } catch (Exception | Error closedAlready) {
      // Its connection may have failed.
    } finally {
      connectionState.outboxes.compareAndSet(slot, this, null);
      ended.countDown();
    }
  }

  private void hurry() {
    shut = true;
    if (!hurried) {
      hurried = true;
      queue.retireWhenEmpty();
    }
  }

  static void flushAtExit(List<Outbox> all) {
    all.forEach(Outbox::hurry);
    all.forEach(outbox -> outbox.flush(System.nanoTime()));
    // A provider may still have them in a buffer until their session has closed.
    all.forEach(outbox -> outbox.awaitEnd(RETIRING_NANOS));
  }
}
