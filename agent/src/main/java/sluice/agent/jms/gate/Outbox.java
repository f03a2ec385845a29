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
import sluice.agent.runtime.Leftovers;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Sluice;
import sluice.enforcement.Choice;
import sluice.enforcement.thread.ActiveObject;
import sluice.enforcement.thread.Daemons;
import sluice.policy.text.Printable;

/**
 * The Active Object of one connection and importance: copies of messages whose senders have gone
 * on, and the thread that sends them in order.
 */
public final class Outbox implements ActiveObject.Servant<Parcel>, Leftovers.Leftover {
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
  public interface Courier {
    /** Takes what the policy says of it, or null after a fault. */
    void send(Parcel parcel, @Nullable Choice choice) throws Exception;

    void close() throws Exception;
  }

  /** Parks once. False to stop waiting. */
  interface Patience {
    boolean park() throws Refusal;
  }

  private final Party party;
  private final int slot;
  private final Courier courier;
  private final ActiveObject<Parcel> queue = new ActiveObject<>("send", IDLE_NANOS, this);
  private final ClassLoader contextLoader = Thread.currentThread().getContextClassLoader();

  /** The newest parcel of each session and destination. */
  private final Map<Object, Parcel> newest = new ConcurrentHashMap<>();

  private final Set<Thread> waiting = ConcurrentHashMap.newKeySet();
  private final AtomicBoolean sessionSeenTo = new AtomicBoolean();
  private final CountDownLatch ended = new CountDownLatch(1);
  private volatile @Nullable Thread servant;
  private volatile boolean hurried;

  /** Set for good once it takes no more, so that senders meet the provider's own errors. */
  private volatile boolean shut;

  private Outbox(Party party, int slot, Courier courier) {
    this.party = party;
    this.slot = slot;
    this.courier = courier;
  }

  public static boolean anyIsOpen() {
    return anyIsOpen;
  }

  /** Null if nothing can be handed off now. */
  static @Nullable Outbox of(Party party, int slot, Supplier<@Nullable Courier> opener) {
    Outbox known = party.outboxes.get(slot);
    if (known != null || exiting || !party.mayOpenOutbox()) {
      return known == null || known.shut || exiting ? null : known;
    }
    Courier courier = opener.get();
    if (courier == null) {
      party.endHandOffs();
      return null;
    }
    Outbox fresh = new Outbox(party, slot, courier);
    boolean listed = fresh.list();
    try {
      fresh.queue.start();
    } catch (RuntimeException | Error noThread) {
      fresh.retired();
      throw noThread;
    }
    // A close that began meanwhile may not have seen this one.
    if (listed && party.outboxes.compareAndSet(slot, null, fresh) && party.mayOpenOutbox()) {
      return fresh;
    }
    fresh.shut = true;
    fresh.queue.retireWhenEmpty();
    return of(party, slot, opener);
  }

  ActiveObject.Answer offer(Parcel parcel, int capacity) {
    // An empty one takes a message of any size.
    boolean fits = BYTES.addAndGet(parcel.bytes) <= MOST_BYTES || queue.size() == 0;
    ActiveObject.Answer answer = fits ? queue.offer(parcel, capacity) : ActiveObject.Answer.FULL;
    if (answer == ActiveObject.Answer.TAKEN) {
      newest.put(parcel.line, parcel);
      if (parcel.done) {
        newest.remove(parcel.line, parcel);
      }
    } else {
      BYTES.addAndGet(-parcel.bytes);
    }
    if (answer == ActiveObject.Answer.RETIRED) {
      party.outboxes.compareAndSet(slot, this, null);
    }
    return answer;
  }

  /** The parcel that the message must not pass. */
  @Nullable Parcel lastFor(Passenger message) {
    return newest.isEmpty() ? null : newest.get(Parcel.lineOf(message));
  }

  /**
   * Waits until the condition holds. If the waiter cannot wait for pacing, the queue goes without.
   */
  void await(BooleanSupplier done, Patience patience) throws Refusal {
    waiting.add(Thread.currentThread());
    try {
      while (!done.getAsBoolean()) {
        if (!patience.park()) {
          hurry();
          LockSupport.parkNanos(this, MILLISECONDS.toNanos(10));
        }
      }
    } finally {
      waiting.remove(Thread.currentThread());
    }
  }

  /** Before its connection closes. That closes the courier's session, and the two must not race. */
  void leaveToClose(long pacedUntilNanos) {
    boolean retiring = sessionSeenTo.getAndSet(true);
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
    if (Thread.currentThread().equals(servant)) {
      return;
    }
    shut = true;
    queue.retireWhenEmpty();
    waiting.add(Thread.currentThread());
    try (Wait wait = new Wait(Endpoint.UNKNOWN, Endpoint.UNKNOWN)) {
      long movedNanos = System.nanoTime();
      // Not until it is empty: a sender may be about to offer.
      for (int left = queue.size(); !queue.isRetired(); ) {
        long now = System.nanoTime();
        if (now - pacedUntilNanos >= 0 || wait.isInterrupted()) {
          hurry();
        }
        if (now - movedNanos > STUCK_NANOS) {
          Log.say(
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
  public void serve(Parcel parcel) {
    servant = Thread.currentThread();
    Thread.currentThread().setContextClassLoader(contextLoader);
    Caller caller = Caller.current(Sluice.get().enforcer);
    caller.setInProvider(true);
    try {
      Choice choice = null;
      try {
        choice = SendGate.passOrHurry(caller, parcel, () -> hurried || parcel.isWithdrawn());
        if (choice == null) {
          return;
        }
        SendGate.count(choice, parcel.message, System.nanoTime() - parcel.sinceNanos);
      } catch (RuntimeException | Error fault) {
        Log.fault("an application's send gate", fault);
      }
      Thread.interrupted(); // Some providers fail a send for it, and nobody would hear.
      if (parcel.beginSending()) {
        courier.send(parcel, choice);
      }
    } catch (Exception | Error failure) {
      parcel.failure = failure;
      if (parcel.awaited) {
        return;
      }
      party.failed(parcel.message.address());
      shut = true;
      queue.retireWhenEmpty();
      Log.once(
          "async " + failure.getClass(),
          "an async send to "
              + Printable.quoted(parcel.message.address().name)
              + " failed, and that message is lost: "
              + failure);
    }
  }

  @Override
  public void served(Parcel parcel) {
    parcel.done = true;
    newest.remove(parcel.line, parcel);
    BYTES.addAndGet(-parcel.bytes);
    waiting.forEach(LockSupport::unpark);
  }

  @Override
  public void retired() {
    unlist();
    waiting.forEach(LockSupport::unpark);
    try {
      if (!sessionSeenTo.getAndSet(true)) {
        Caller.current(Sluice.get().enforcer).setInProvider(true);
        courier.close();
      }
    } catch (Exception | Error closedAlready) {
      // Its connection may have failed.
    } finally {
      party.outboxes.compareAndSet(slot, this, null);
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
          Thread hook = Daemons.create("flush", Outbox::flushAll);
          Runtime.getRuntime().addShutdownHook(hook);
          atExit = hook;
        }
      } catch (IllegalStateException alreadyExiting) {
        exiting = true;
      }
      OPEN.add(this);
      anyIsOpen = true;
      Leftovers.add(this);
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
