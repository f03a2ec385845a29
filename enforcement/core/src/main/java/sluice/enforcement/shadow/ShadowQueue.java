package sluice.enforcement.shadow;

import static java.util.Objects.requireNonNull;

import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.CounterKind;
import sluice.enforcement.metrics.PolicyMetrics;
import sluice.enforcement.schedule.Reservation;
import sluice.enforcement.schedule.Waiter;
import sluice.policy.model.BacklogSize;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * Simulates the queue in which one client's messages of one importance would have waited, had the
 * observed policies been enforced. Each entry is a shadow: a record that stands for a message which
 * has really gone.
 *
 * <p>While it holds a shadow, a reservation is waiting or a wake is due. Only a reservation's locks
 * are taken after this object's.
 */
public final class ShadowQueue {
  /** The memory that a non-empty queue costs, counted in shadows. */
  private static final int QUEUE_COST = 32;

  private final ShadowScheduler shadowScheduler;
  private final Waiter waiter;
  private final ShadowRingBuffer ring = new ShadowRingBuffer();
  private @Nullable ShadowReplaceKeys latest;

  public ShadowQueue(ShadowScheduler shadowScheduler) {
    this.shadowScheduler = shadowScheduler;
    this.waiter = new Waiter(shadowScheduler.scheduler, this::wake);
  }

  /**
   * Follows a message that has just passed the real gate.
   *
   * @param waitedNanos how long it has really waited
   * @param behind how many really wait behind it
   */
  public void follow(
      ShadowTrafficClass shadowClass,
      Address address,
      MessageView message,
      long bytes,
      long waitedNanos,
      @Nullable LongSupplier behind) {
    // The provider is read before the lock is taken, which the scheduler's thread needs too.
    long key =
        shadowClass.replace == null
            ? ShadowReplaceKeys.NO_KEY
            : keyOf(shadowClass, address, message);
    long backlog = shadowClass.maxBacklog == null || behind == null ? 0 : behind.getAsLong();
    synchronized (this) {
      long now = shadowScheduler.clock.getAsLong();
      long arrived = now - Math.max(0, waitedNanos);
      while (ring.size() > 0 && ring.headClass().gaveUp(now - ring.headArrivedNanos())) {
        removeHead(now);
      }
      if (!shadowClass.gaveUp(now - arrived)
          && !replaces(shadowClass, key, arrived)
          && !overflows(shadowClass, bytes, backlog, now)) {
        join(shadowClass, key, Math.max(1, bytes), arrived, now);
      }
    }
  }

  private void join(
      ShadowTrafficClass shadowClass, long key, long bytes, long arrivedNanos, long nowNanos) {
    boolean first = ring.size() == 0;
    int cost = first ? QUEUE_COST + 1 : 1;
    if (first
        && (!shadowScheduler.isSimulating(shadowClass)
            || shadowClass.chain.tryPass(bytes, nowNanos))) {
      pass(shadowClass, key, arrivedNanos, nowNanos);
    } else if (!shadowScheduler.claim(cost)) {
      shadowClass.delayed();
    } else if (first && take(shadowClass, bytes)) {
      shadowScheduler.release(cost);
      pass(shadowClass, key, arrivedNanos, nowNanos);
    } else {
      shadowClass.delayed();
      note(key, ring.add(shadowClass, arrivedNanos, bytes, key), nowNanos, arrivedNanos);
    }
  }

  private void pass(ShadowTrafficClass shadowClass, long key, long arrivedNanos, long nowNanos) {
    shadowClass.passed(nowNanos - arrivedNanos);
    note(key, ShadowReplaceKeys.NO_NUMBER, nowNanos, arrivedNanos);
  }

  private boolean replaces(ShadowTrafficClass shadowClass, long key, long arrivedNanos) {
    int slot = key == ShadowReplaceKeys.NO_KEY || latest == null ? -1 : latest.find(key);
    if (slot < 0) {
      return false;
    }
    long number = requireNonNull(latest).number(slot);
    if (number >= ring.headNumber()) {
      ring.renew(number, arrivedNanos);
    } else if (latest.leftNanos(slot) - arrivedNanos <= 0) {
      return false;
    }
    requireNonNull(shadowClass.replace).add(CounterKind.WOULD_DROP, 1);
    return true;
  }

  /**
   * Applies {@code max-backlog} to make room for a message. True if the message is itself the
   * oldest of too many.
   */
  private boolean overflows(
      ShadowTrafficClass shadowClass, long bytes, long behind, long nowNanos) {
    PolicyMetrics policyMetrics = shadowClass.maxBacklog;
    if (policyMetrics == null) {
      return false;
    }
    BacklogSize most = requireNonNull(requireNonNull(shadowClass.rules.maxBacklogFrom).maxBacklog);
    long coming = Math.max(1, behind) * (most.inBytes ? bytes : 1);
    while (ring.size() > 0
        && ring.headClass().maxBacklog == policyMetrics
        && coming + (most.inBytes ? ring.bytes() : ring.size()) > most.amount) {
      policyMetrics.add(CounterKind.WOULD_DROP, 1);
      removeHead(nowNanos);
    }
    boolean over = behind > 1 && coming > most.amount;
    policyMetrics.add(CounterKind.WOULD_DROP, over ? 1 : 0);
    return over;
  }

  private void wake(Reservation due) {
    synchronized (this) {
      long now = shadowScheduler.clock.getAsLong();
      while (ring.size() > 0) {
        ShadowTrafficClass shadowClass = ring.headClass();
        long waited = now - ring.headArrivedNanos();
        if (!shadowClass.gaveUp(waited)) {
          if (shadowScheduler.isSimulating(shadowClass) && !take(shadowClass, ring.headBytes())) {
            break;
          }
          shadowClass.passed(waited);
        }
        removeHead(now);
      }
    }
    due.end();
  }

  private boolean take(ShadowTrafficClass shadowClass, long bytes) {
    return shadowClass.chain.isFree()
        || waiter.take(
            shadowClass.chain, bytes, ring, ShadowRingBuffer::size, shadowScheduler.clock);
  }

  private void removeHead(long nowNanos) {
    note(ring.headKey(), ShadowReplaceKeys.NO_NUMBER, nowNanos, ring.headArrivedNanos());
    ring.remove();
    shadowScheduler.release(ring.size() == 0 ? QUEUE_COST + 1 : 1);
  }

  private void note(long key, long number, long nowNanos, long arrivedNanos) {
    if (key != ShadowReplaceKeys.NO_KEY) {
      latest = latest != null ? latest : new ShadowReplaceKeys();
      latest.put(key, number, nowNanos, arrivedNanos);
    }
  }

  private static long keyOf(ShadowTrafficClass shadowClass, Address address, MessageView message) {
    String property =
        requireNonNull(requireNonNull(shadowClass.rules.replaceFrom).replace).property;
    Client producer = property == null ? message.producer() : Client.UNKNOWN;
    Object value =
        property != null
            ? message.field(property)
            : producer == Client.UNKNOWN ? null : producer.key;
    return value == null || message.field("JMSXGroupID") != null
        ? ShadowReplaceKeys.NO_KEY
        : ((long) (address.hashCode() | 1) << Integer.SIZE)
            | Integer.toUnsignedLong(value.hashCode());
  }
}
