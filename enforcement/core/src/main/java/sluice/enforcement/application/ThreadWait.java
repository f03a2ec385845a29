package sluice.enforcement.application;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.concurrent.locks.LockSupport;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.spi.host.Printable;

/**
 * One wait of an application's thread at a gate. It notes closes and interrupts, and during a long
 * wait the thread's name says what it is waiting for.
 *
 * <p>A wait lists itself before it looks for closes, and a close lists itself before it looks for
 * waits, so neither misses the other.
 */
final class ThreadWait implements AutoCloseable {

  private static final long NAMED_AFTER_NANOS = MILLISECONDS.toNanos(50);

  /** Bounds each park, to notice events that wake nobody, such as a connection that fails. */
  private static final long LONGEST_PARK_NANOS = MILLISECONDS.toNanos(250);

  private final ApplicationGates gates;
  private final Thread thread = Thread.currentThread();
  final long sinceNanos = System.nanoTime();
  private final EndpointState producer;
  private final EndpointState consumer;
  private volatile boolean producerCloses;
  private volatile boolean consumerCloses;
  private boolean interrupted;
  private @Nullable String ownName;
  private @Nullable String givenName;

  /** Begins the wait. Pass the unknown endpoint for a side that does not matter. */
  ThreadWait(ApplicationGates gates, EndpointState producer, EndpointState consumer) {
    this.gates = gates;
    this.producer = producer;
    this.consumer = consumer;
    gates.waits.add(this);
    gates.closes.forEach(this::note);
  }

  /** What a message of this traffic class waits for, in words. */
  static String reason(TrafficClass trafficClass, String capacity) {
    return trafficClass.settings.limitedBy.isEmpty()
        ? capacity
        : trafficClass.settings.limitedBy.stream()
            .map(policy -> "policy " + Printable.quoted(policy.name))
            .collect(Collectors.joining(" and "));
  }

  boolean producerCloses() {
    return producerCloses;
  }

  boolean consumerCloses() {
    return consumerCloses;
  }

  /** The thread's flag is set again when the wait ends. */
  boolean isInterrupted() {
    interrupted |= Thread.interrupted();
    return interrupted;
  }

  long nanos() {
    return System.nanoTime() - sinceNanos;
  }

  /** Sleeps until a wake, and at most for the given time. It may return early. */
  void park(long mostNanos, Supplier<String> reason) {
    long untilNamed = NAMED_AFTER_NANOS - nanos();
    if (givenName == null && untilNamed <= 0) {
      ownName = thread.getName();
      givenName = ownName + " [sluice: waiting for " + reason.get() + "]";
      thread.setName(givenName);
    }
    interrupted |= Thread.interrupted();
    LockSupport.parkNanos(
        this, Math.min(mostNanos, givenName == null ? untilNamed : LONGEST_PARK_NANOS));
  }

  @Override
  public void close() {
    gates.waits.remove(this);
    if (thread.getName().equals(givenName)) {
      thread.setName(ownName);
    }
    if (interrupted) {
      thread.interrupt();
    }
  }

  void note(PendingClose pendingClose) {
    boolean endsSend = pendingClose.endsSendsOf(producer);
    boolean waits = pendingClose.waitsFor(consumer);
    if (endsSend) {
      producerCloses = true;
    }
    if (waits) {
      consumerCloses = true;
    }
    if (endsSend || waits) {
      LockSupport.unpark(thread);
    }
  }
}
