package sluice.enforcement.permit;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;

/**
 * Tracks the sends and receives of a running listener call, to tell whether it may be waiting for
 * another call. Guarded by {@link HandlerScheduler}.
 */
final class PendingRequests {
  /** Longer than a send takes that does not block. */
  static final long BRIEFLY_NANOS = MILLISECONDS.toNanos(2);

  private static final long A_WHILE_NANOS = SECONDS.toNanos(1);
  private static final long LONG_NANOS = SECONDS.toNanos(10);
  private static final int REMEMBERED_ADDRESSES = 16;

  private enum Doing {
    WORKING,
    SENDING,
    RECEIVING
  }

  /** Where it sent messages, and where it wants their replies. */
  private List<Address> asked = Collections.emptyList();

  private Doing doing = Doing.WORKING;
  private boolean expectsReply;

  /** Whether it is in a send or a receive, or its thread was parked at every look. */
  private boolean idle;

  private long idleSinceNanos;

  void sending(Address to, @Nullable Address replyTo, long nowNanos) {
    remember(to);
    if (replyTo != null) {
      remember(replyTo);
      expectsReply = true;
    }
    become(Doing.SENDING, nowNanos);
  }

  void receiving(long nowNanos) {
    become(Doing.RECEIVING, nowNanos);
  }

  void back(boolean answered, long nowNanos) {
    expectsReply &= !answered;
    become(Doing.WORKING, nowNanos);
  }

  boolean isWorking() {
    return doing == Doing.WORKING;
  }

  void look(boolean parked, long nowNanos) {
    if (doing == Doing.WORKING && idle != parked) {
      idle = parked;
      idleSinceNanos = nowNanos;
    }
  }

  /** Whether it is worth looking at often. */
  boolean mayStallSoon() {
    return doing == Doing.SENDING || (doing == Doing.WORKING && expectsReply);
  }

  /** Whether others may use its {@code handlers} permit. */
  boolean needsNoHandler(long nowNanos) {
    return awaitsOthers(nowNanos)
        || isIdleFor(doing == Doing.SENDING ? BRIEFLY_NANOS : LONG_NANOS, nowNanos);
  }

  boolean awaitsOthers(long nowNanos) {
    return doing == Doing.RECEIVING
        || (!asked.isEmpty()
            && isIdleFor(
                doing == Doing.WORKING && expectsReply ? BRIEFLY_NANOS : A_WHILE_NANOS, nowNanos));
  }

  /** Whether such a message could be its request, or the reply. */
  boolean concerns(Address address, @Nullable Address replyTo) {
    for (Address each : asked) {
      if (each.name.equals(address.name) || (replyTo != null && each.name.equals(replyTo.name))) {
        return true;
      }
    }
    return false;
  }

  private boolean isIdleFor(long nanos, long nowNanos) {
    return idle && nowNanos - idleSinceNanos >= nanos;
  }

  private void become(Doing next, long nowNanos) {
    doing = next;
    idle = next != Doing.WORKING;
    idleSinceNanos = nowNanos;
  }

  private void remember(Address address) {
    if (!asked.contains(address)) {
      if (asked.isEmpty()) {
        asked = new ArrayList<>(2); // Only now, since most calls send nothing.
      } else if (asked.size() == REMEMBERED_ADDRESSES) {
        asked.remove(0);
      }
      asked.add(address);
    }
  }
}
