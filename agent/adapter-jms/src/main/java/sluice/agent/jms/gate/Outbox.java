package sluice.agent.jms.gate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.AgentRuntime;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.thread.ActiveObject;
import sluice.enforcement.thread.DaemonThreads;
import sluice.spi.host.DetachAction;
import sluice.spi.host.Printable;

/**
 * A queue of background sends for one connection and importance, with the thread that sends them in
 * order (the Active Object pattern). It holds copies of messages whose senders have gone on, and
 * originals whose senders wait.
 */
public final class Outbox implements ActiveObject.Servant<OutboxEntry>, DetachAction {
  /** At a close, the rest goes unpaced after this long. */
  static final long PACED_FLUSH_NANOS = SECONDS.toNanos(5);

  private static final long STUCK_NANOS = SECONDS.toNanos(10);
  private static final long RETIRING_NANOS = SECONDS.toNanos(2);
  private static final long IDLE_NANOS = SECONDS.toNanos(5);
  private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 16;
  private static final AtomicLong BYTES = new AtomicLong();
  private static final Set<Outbox> OPEN = ConcurrentHashMap.newKeySet();
  private static volatile boolean anyIsOpen;
  private static volatile boolean exiting;
  private static @Nullable Thread atExit;

  /** Sends on a session of its own, since a session is for one thread. */
  public interface Sender {
    /** Sends one entry. The traffic class is null after a fault. */
    void send(OutboxEntry entry, @Nullable TrafficClass trafficClass) throws Exception;

    void close() throws Exception;
  }

  /** One step of a wait: parks the thread once, and returns false if it may not wait for pacing. */
  interface WaitStep {
    boolean park() throws SendRefusal;
  }

  private final ConnectionState connectionState;
  private final int slot;
  private final Sender sender;
  private final ActiveObject<OutboxEntry> queue = new ActiveObject<>("send", IDLE_NANOS, this);
  private final ClassLoader contextLoader = Thread.currentThread().getContextClassLoader();

  /** The newest entry of each session and destination. */
  private final Map<Object, OutboxEntry> newest = new ConcurrentHashMap<>();

  private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean sessionCloseClaimed = new AtomicBoolean();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable Thread sendThread;
  private volatile boolean hurried;

  /** Set for good once it takes no more, so that senders meet the provider's own errors. */
  private volatile boolean shut;

  private Outbox(ConnectionState connectionState, int slot, Sender sender) {
    this.connectionState = connectionState;
    this.slot = slot;
    this.sender = sender;
  }

  public static boolean anyIsOpen() {
    return anyIsOpen;
  }

  /** Null if nothing can be handed off now. */
  static @Nullable Outbox of(
      ConnectionState connectionState, int slot, Supplier<@Nullable Sender> opener) {
    Outbox known = connectionState.outboxes.get(slot);
    if (known != null || exiting || !connectionState.mayOpenOutbox()) {
      return known == null || known.shut || exiting ? null : known;
    }
    Sender sender = opener.get();
    if (sender == null) {
      connectionState.endHandOffs();
      return null;
    }
    Outbox fresh = new Outbox(connectionState, slot, sender);
    boolean listed = fresh.list();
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
    return of(connectionState, slot, opener);
  }

  ActiveObject.Answer offer(OutboxEntry entry, int capacity) {
    // An empty one takes a message of any size.
    boolean fits = BYTES.addAndGet(entry.bytes) <= MOST_BYTES || queue.size() == 0;
    ActiveObject.Answer answer = fits ? queue.offer(entry, capacity) : ActiveObject.Answer.FULL;
    if (answer == ActiveObject.Answer.TAKEN) {
      newest.put(entry.orderKey, entry);
      if (entry.done) {
        newest.remove(entry.orderKey, entry);
      }
    } else {
      BYTES.addAndGet(-entry.bytes);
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
    try (ThreadWait wait = new ThreadWait(EndpointState.UNKNOWN, EndpointState.UNKNOWN)) {
      long movedNanos = System.nanoTime();
      // Not until it is empty: a sender may be about to offer.
      for (int left = queue.size(); !queue.isRetired(); ) {
        long now = System.nanoTime();
        if (now - pacedUntilNanos >= 0 || wait.isInterrupted()) {
          hurry();
        }
        if (now - movedNanos > STUCK_NANOS) {
          AgentRuntime.get()
              .log
              .say(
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
    return !OPEN.contains(this);
  }

  @Override
  public void serve(OutboxEntry entry) {
    sendThread = Thread.currentThread();
    Thread.currentThread().setContextClassLoader(contextLoader);
    ThreadState caller = ThreadState.current(AgentRuntime.get().enforcer);
    caller.setInProvider(true);
    try {
      TrafficClass trafficClass = null;
      try {
        trafficClass = SendGate.passOrHurry(caller, entry, () -> hurried || entry.isWithdrawn());
        if (trafficClass == null) {
          return;
        }
        SendGate.count(trafficClass, entry.message, System.nanoTime() - entry.sinceNanos);
      } catch (RuntimeException | Error fault) {
        AgentRuntime.get().log.fault("an application's send gate", fault);
      }
      Thread.interrupted(); // Some providers fail a send for it, and nobody would be told.
      if (entry.beginSending()) {
        sender.send(entry, trafficClass);
      }
    } catch (Exception | Error failure) {
      entry.failure = failure;
      if (entry.awaited) {
        return;
      }
      connectionState.failed(entry.message.address());
      shut = true;
      queue.retireWhenEmpty();
      AgentRuntime.get()
          .log
          .once(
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
    BYTES.addAndGet(-entry.bytes);
    waiting.forEach(LockSupport::unpark);
  }

  @Override
  public void retired() {
    unlist();
    waiting.forEach(LockSupport::unpark);
    try {
      if (!sessionCloseClaimed.getAndSet(true)) {
        ThreadState.current(AgentRuntime.get().enforcer).setInProvider(true);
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

  /** False if the JVM is exiting. */
  private boolean list() {
    synchronized (OPEN) {
      try {
        if (atExit == null) {
          Thread hook = DaemonThreads.create("flush", Outbox::flushAll);
          Runtime.getRuntime().addShutdownHook(hook);
          atExit = hook;
        }
      } catch (IllegalStateException alreadyExiting) {
        exiting = true;
      }
      OPEN.add(this);
      anyIsOpen = true;
      AgentRuntime.get().onDetach(this);
      return !exiting;
    }
  }

  private void unlist() {
    synchronized (OPEN) {
      OPEN.remove(this);
      anyIsOpen = !OPEN.isEmpty();
      try {
        if (!anyIsOpen && atExit != null) {
          Runtime.getRuntime().removeShutdownHook(atExit);
          atExit = null;
        }
      } catch (IllegalStateException alreadyExiting) {
        exiting = true;
      }
    }
  }

  private static void flushAll() {
    synchronized (OPEN) {
      exiting = true;
    }
    List<Outbox> all = new ArrayList<>(OPEN);
    all.forEach(Outbox::hurry);
    all.forEach(outbox -> outbox.flush(System.nanoTime()));
    // A provider may still have them in a buffer until their session has closed.
    all.forEach(outbox -> outbox.awaitEnd(RETIRING_NANOS));
  }
}
