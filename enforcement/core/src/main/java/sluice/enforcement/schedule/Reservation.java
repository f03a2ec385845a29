package sluice.enforcement.schedule;

import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A request to send through the rate limiters, and once granted the allowance to do so. It is the
 * only state that threads share.
 *
 * <pre>
 *   WAITING --grant--> GRANTED --used up, unfit, or the wake is over--> OVER
 *      \--------------- withdrawn by the gate, or released ----------->/
 * </pre>
 *
 * <p>No wake-up is lost, because a gate is refused only while its reservation is WAITING, and the
 * scheduler starts a wake after each change that it makes from that state. A gate that withdraws
 * its reservation asks again by itself. This object's lock is innermost: nothing is called under
 * it.
 */
public final class Reservation {
  /** The answer to a gate that wants to send one message. */
  public enum Answer {
    GO,
    WAIT,
    /**
     * This reservation is no use for the message: ask afresh, then {@link Reservation#end} this
     * one.
     */
    ASK_AGAIN
  }

  private enum State {
    WAITING,
    GRANTED,
    OVER
  }

  final LimiterChain chain;
  final long firstBytes;
  final int backlog;

  /** Whether it directly follows a reservation that the same gate used. */
  final boolean continues;

  private final Scheduler scheduler;
  private final Consumer<Reservation> wake;

  private State state = State.WAITING;
  private long bytesLeft;
  private int messagesLeft;
  private boolean used;

  // These belong to the scheduler's thread.
  /** The limiter at which it waits. Other threads read it only for a report. */
  volatile @Nullable RateLimiter waitsAt;

  long arrival;
  boolean wonByGuarantee;

  long wonNanos;

  // These three are indexed by the position of a limiter in the chain.
  /** Where it won during the step at {@link #wonNanos}. */
  final boolean[] won;

  /** The class queue in which it last won. */
  final @Nullable ClassQueue[] wonIn;

  /**
   * Where it paid for one message before moving on. It is then the prepaid reservation of that
   * class queue.
   */
  final boolean[] prepaid;

  /**
   * Makes a request; {@link Scheduler#submit} files it.
   *
   * @param backlog how many messages the gate has ready, at least the first
   * @param wake called on the scheduler's thread when the wait is over; must not block
   */
  public Reservation(
      Scheduler scheduler,
      LimiterChain chain,
      long firstBytes,
      int backlog,
      boolean continues,
      Consumer<Reservation> wake) {
    this.scheduler = scheduler;
    this.chain = chain;
    this.firstBytes = Math.max(1, firstBytes);
    this.backlog = Math.max(1, backlog);
    this.continues = continues;
    this.wake = wake;
    won = new boolean[chain.limiters.length];
    wonIn = new ClassQueue[chain.limiters.length];
    prepaid = new boolean[chain.limiters.length];
  }

  public synchronized Answer use(LimiterChain wanted, long bytes) {
    if (state == State.OVER || !chain.isSameAs(wanted)) {
      return Answer.ASK_AGAIN;
    }
    if (state == State.WAITING) {
      return Answer.WAIT;
    }
    if (messagesLeft == 0 || bytes > bytesLeft) {
      return Answer.ASK_AGAIN;
    }
    messagesLeft--;
    bytesLeft -= bytes;
    used = true;
    return Answer.GO;
  }

  public synchronized boolean isWaiting() {
    return state == State.WAITING;
  }

  /** Whether it is good for another message. */
  public synchronized boolean hasSpare() {
    return state == State.GRANTED && messagesLeft > 0;
  }

  synchronized boolean isUnused() {
    return state == State.GRANTED && !used;
  }

  /** Whether a message went on it and it has not ended yet. */
  public synchronized boolean isInUse() {
    return used && state == State.GRANTED;
  }

  /** Withdraws it, or gives back what is left of it. Harmless to repeat. */
  public void end() {
    giveBack(false);
  }

  /** As {@link #end}, but an unused allowance stays good for the message that asked for it. */
  public void endOrKeepOne() {
    giveBack(true);
  }

  private void giveBack(boolean keepOne) {
    State before;
    long bytes;
    int messages;
    synchronized (this) {
      boolean keeps = keepOne && state == State.GRANTED && !used;
      before = state;
      bytes = bytesLeft - (keeps ? firstBytes : 0);
      messages = messagesLeft - (keeps ? 1 : 0);
      bytesLeft -= bytes;
      messagesLeft -= messages;
      state = keeps ? State.GRANTED : State.OVER;
    }
    if (before == State.WAITING) {
      scheduler.withdraw(this);
    } else if (before == State.GRANTED) {
      scheduler.settle(this, bytes, messages);
    }
  }

  boolean hasPrepaid() {
    for (boolean paid : prepaid) {
      if (paid) {
        return true;
      }
    }
    return false;
  }

  /** Grants that many messages. False if the gate withdrew it first. */
  synchronized boolean grant(int messages) {
    if (state != State.WAITING) {
      return false;
    }
    state = State.GRANTED;
    messagesLeft = messages;
    bytesLeft = messages * firstBytes;
    return true;
  }

  /** Ends the wait with no allowance, so that the gate asks again. */
  void release() {
    synchronized (this) {
      if (state == State.OVER) {
        return;
      }
      state = State.OVER;
    }
    wake();
  }

  /** As {@link #release}, but always wakes: a fault may have come between a change and its wake. */
  void releaseAfterFault() {
    synchronized (this) {
      state = State.OVER;
    }
    wake();
  }

  void wake() {
    wake.accept(this);
  }
}
