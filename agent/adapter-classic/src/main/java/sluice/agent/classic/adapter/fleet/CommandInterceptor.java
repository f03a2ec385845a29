package sluice.agent.classic.adapter.fleet;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.ConsumerInfo;
import org.apache.activemq.command.DestinationInfo;
import org.apache.activemq.command.KeepAliveInfo;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.command.RemoveInfo;
import org.apache.activemq.command.SessionId;
import org.apache.activemq.command.ShutdownInfo;
import org.apache.activemq.command.TransactionInfo;
import org.apache.activemq.transport.InactivityMonitor;
import org.apache.activemq.transport.TransportListener;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.PackagePrefixes;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.fleet.DelayRecorder;
import sluice.spi.fleet.FleetServices;

/**
 * Sees a client's commands before the broker does, to time them and to withhold them while the
 * client is moved. While it is <em>fenced</em>, a request is neither handled nor answered, so the
 * client's failover transport repeats it at the next broker, and there alone.
 *
 * <p>Its lock is held while the broker handles a command, so it is taken before all of the
 * broker's.
 */
final class CommandInterceptor implements TransportListener {
  static final String HOLDS_A_SEND = "the broker is holding one of its sends";

  private static final long LATELY_NANOS = MINUTES.toNanos(1);
  private static final long LOCK_TIMEOUT_SECONDS = 5;
  private static final int MOST_WITHHELD = 1000;

  private enum State {
    OPEN,
    FENCED,
    /** The client is being cut off, and there is no way back. */
    CUT
  }

  final DelayRecorder delays;
  private final InactivityMonitor broker;
  private final Lock lock = new ReentrantLock();
  private final Deque<Object> withheld = new ArrayDeque<>();
  private final Map<SessionId, Long> transactedNanos = new ConcurrentHashMap<>();
  private State state = State.OPEN;

  /**
   * Set by {@link #fence} and cleared by {@link #reopen}. Whoever has the lock then lifts the
   * fence.
   */
  private volatile boolean wantsFence;

  private volatile long heardNanos = System.nanoTime();
  private volatile long sentNanos = heardNanos - LATELY_NANOS;
  private volatile long unconfirmedNanos = sentNanos;
  private volatile @Nullable ActiveMQDestination lastSentTo;

  private CommandInterceptor(InactivityMonitor broker, DelayRecorder delays) {
    this.broker = broker;
    this.delays = delays;
  }

  /**
   * The connection's interceptor, installed if need be. It goes below the inactivity monitor, which
   * does not pass keep-alives on.
   */
  static synchronized CommandInterceptor on(InactivityMonitor monitor, FleetServices fleet) {
    TransportListener present = monitor.getNext().getTransportListener();
    if (present instanceof CommandInterceptor) {
      return (CommandInterceptor) present;
    }
    CommandInterceptor interceptor = new CommandInterceptor(monitor, fleet.newDelayRecorder());
    monitor.getNext().setTransportListener(interceptor);
    return interceptor;
  }

  /** Uninstalls the interceptor. Call it only while that is not fenced. */
  void remove() {
    broker.getNext().setTransportListener(broker);
  }

  @Override
  public void onCommand(Object command) {
    try {
      note(command);
    } catch (RuntimeException | LinkageError fault) {
      LOG.fault("timing a client", fault);
    }
    lock.lock();
    try {
      if (state == State.FENCED && (breaksFence(command) || withheld.size() >= MOST_WITHHELD)) {
        open();
      }
      if (state == State.OPEN || passes(command)) {
        broker.onCommand(command);
      } else if (withheld.size() < MOST_WITHHELD) {
        withheld.add(command);
      }
      openIfUnwanted();
    } finally {
      lock.unlock();
    }
  }

  /** Starts to withhold commands. When it returns, no command is being handled. */
  void fence() throws IOException, InterruptedException {
    lockSoon();
    try {
      // A command that began before the interceptor was installed does not hold its lock.
      if (((AtomicBoolean)
              RequiredMembers.read(
                  broker, PackagePrefixes.TRANSPORT + "AbstractInactivityMonitor#inReceive"))
          .get()) {
        throw new IOException(HOLDS_A_SEND);
      }
      wantsFence = true;
      state = State.FENCED;
    } finally {
      lock.unlock();
    }
  }

  /**
   * Makes the fence final, so that the client must be cut off. Throws if a command has lifted the
   * fence.
   */
  void commit() throws IOException, InterruptedException {
    lockSoon();
    try {
      if (state != State.FENCED) {
        throw new IOException("it began something that cannot be carried over");
      }

      state = State.CUT;

    } finally {
      lock.unlock();
    }
  }

  /** Hands the broker what was withheld, unless the client has been cut off. */
  void reopen() throws InterruptedException {
    boolean fenced = wantsFence;
    wantsFence = false;
    if (fenced && lock.tryLock(LOCK_TIMEOUT_SECONDS, SECONDS)) {
      try {
        openIfUnwanted();
      } finally {
        lock.unlock();
      }
    }
  }

  boolean hasSentLately() {
    return System.nanoTime() - sentNanos < LATELY_NANOS;
  }

  /**
   * Whether the client has lately sent persistent messages without waiting for an answer. It would
   * not repeat those.
   */
  boolean sendsUnconfirmed() {
    return System.nanoTime() - unconfirmedNanos < LATELY_NANOS;
  }

  /** The sessions that have sent in a transaction lately. */
  Set<SessionId> transactedSenders() {
    return transactedNanos.keySet();
  }

  void forgetOldTransactions() {
    transactedNanos.values().removeIf(then -> System.nanoTime() - then > LATELY_NANOS);
  }

  @Nullable ActiveMQDestination lastSentTo() {
    return lastSentTo;
  }

  /**
   * How many keep-alives are overdue. A client writes at least once in two of its intervals, each a
   * third of the timeout.
   */
  int missedKeepAlives() {
    long intervalMillis = broker.getReadCheckTime() / 3;
    return intervalMillis <= 0
        ? 0
        : (int)
            Math.max(
                0,
                NANOSECONDS.toMillis(System.nanoTime() - heardNanos) * 9 / 10 / intervalMillis - 1);
  }

  @Override
  public void onException(IOException error) {
    broker.onException(error);
  }

  @Override
  public void transportInterupted() {
    broker.transportInterupted();
  }

  @Override
  public void transportResumed() {
    broker.transportResumed();
  }

  private void lockSoon() throws IOException, InterruptedException {
    if (!lock.tryLock(LOCK_TIMEOUT_SECONDS, SECONDS)) {
      throw new IOException(HOLDS_A_SEND);
    }
  }

  private void openIfUnwanted() {
    if (state == State.FENCED && !wantsFence) {
      open();
    }
  }

  private void open() {
    state = State.OPEN;
    for (Object command; (command = withheld.poll()) != null; ) {
      broker.onCommand(command);
    }
  }

  private void note(Object command) {
    long now = System.nanoTime();
    heardNanos = now;
    if (command instanceof Message) {
      Message message = (Message) command;
      sentNanos = now;
      lastSentTo = message.getDestination();
      delays.stamped(message.getTimestamp());
      if (isUnconfirmed(message)) {
        unconfirmedNanos = now;
      }
      if (message.isInTransaction()) {
        transactedNanos.put(message.getProducerId().getParentId(), now);
      }
    } else if (command instanceof MessageAck && ((MessageAck) command).getLastMessageId() != null) {
      delays.acknowledged(((MessageAck) command).getLastMessageId().hashCode());
    }
  }

  /** Whether the command passes the fence: the client never repeats it, and it needs no answer. */
  private static boolean passes(Object command) {
    return command instanceof KeepAliveInfo
        || (command instanceof Message
            && !((Message) command).isResponseRequired()
            && !((Message) command).isInTransaction())
        || (command instanceof MessageAck
            && !((MessageAck) command).isResponseRequired()
            && !((MessageAck) command).isInTransaction());
  }

  /**
   * Whether the command lifts the fence. A transaction would be in doubt, a close would go
   * unanswered, and a new consumer has not been checked for the move.
   */
  private static boolean breaksFence(Object command) {
    return command instanceof TransactionInfo
        || command instanceof RemoveInfo
        || command instanceof ConsumerInfo
        || command instanceof DestinationInfo
        || command instanceof ShutdownInfo
        || (command instanceof Message && isUnconfirmed((Message) command));
  }

  private static boolean isUnconfirmed(Message message) {
    return message.isPersistent() && !message.isResponseRequired() && !message.isInTransaction();
  }
}
