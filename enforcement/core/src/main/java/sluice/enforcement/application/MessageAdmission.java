package sluice.enforcement.application;

import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.permit.HandlerCall;
import sluice.spi.application.Admission;
import sluice.spi.application.Endpoint;
import sluice.spi.message.Address;

/**
 * One message on its way from a resource adapter's gate to its bean. It holds the message's permit,
 * and once a thread has taken the message it answers for that thread.
 */
final class MessageAdmission implements Admission, HandlerCall.Holder {
  final long arrivedNanos = System.nanoTime();

  // The gate writes these before it hands the admission out.
  long waitedNanos;
  boolean isDropped;

  /** The class whose rates it has passed, and what it paid; null if it has paid nothing. */
  @Nullable TrafficClass charged;

  long cost;

  volatile @Nullable HandlerCall call;

  private final Endpoint endpoint;
  private final Runnable wakeGate;
  private volatile @Nullable Address replyTo;
  private volatile long leaseNanos;
  private volatile long leasedSinceNanos;
  private volatile @Nullable CurrentMessage handling;
  private boolean isUsed;

  MessageAdmission(Endpoint endpoint, Runnable wakeGate) {
    this.endpoint = endpoint;
    this.wakeGate = wakeGate;
  }

  /** Called before its permit is asked for. */
  void prepareCall(long leaseNanos, @Nullable Address replyTo) {
    this.leaseNanos = leaseNanos;
    this.replyTo = replyTo;
    leasedSinceNanos = System.nanoTime();
  }

  /** Wakes whoever waits for the permit: the gate, or the thread that has lent it. */
  void wake() {
    CurrentMessage current = handling;
    if (current != null) {
      LockSupport.unpark(current.thread());
    } else {
      leasedSinceNanos = System.nanoTime();
      wakeGate.run();
    }
  }

  /** Gives the permit to the thread that handles the message. Null if there is none to give. */
  @Nullable HandlerCall handTo(CurrentMessage current) {
    if (!use()) {
      return null;
    }
    handling = current;
    HandlerCall permit = call;
    return permit != null && permit.hasStarted() ? permit : null;
  }

  @Override
  public Endpoint endpoint() {
    return endpoint;
  }

  @Override
  public boolean holdsPermit() {
    HandlerCall permit = call;
    return permit != null && permit.hasStarted();
  }

  @Override
  public void cancel() {
    HandlerCall permit = call;
    if (use() && permit != null) {
      permit.end();
    }
  }

  @Override
  public boolean isParked() {
    CurrentMessage current = handling;
    return current != null && current.isParked();
  }

  @Override
  public boolean hasLapsed(long nowNanos) {
    CurrentMessage current = handling;
    return current != null ? current.hasLapsed(nowNanos) : nowNanos - leasedSinceNanos > leaseNanos;
  }

  @Override
  public @Nullable Address replyTo() {
    return replyTo;
  }

  private synchronized boolean use() {
    boolean isFirst = !isUsed;
    isUsed = true;
    return isFirst;
  }
}
