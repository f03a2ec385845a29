package sluice.agent.classic.adapter.dispatch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.jspecify.annotations.Nullable;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.host.Printable;

/**
 * Tracks one producer's messages that may still cross a network bridge, by where they wait. Its
 * lock is innermost.
 *
 * <p>Sluice does not hear of every message that leaves in another way, as by expiry or a rollback.
 * So it stops waiting for a destination that is empty, or that sends nothing for a while.
 */
final class UnsentMessages {
  private static final long POLL_MILLIS = 25;
  private static final long POLL_NANOS = MILLISECONDS.toNanos(POLL_MILLIS);
  private static final long TIMEOUT_NANOS = SECONDS.toNanos(1);

  /** The timeout for a bridge whose prefetch is full. */
  private static final long LONG_TIMEOUT_NANOS = SECONDS.toNanos(30);

  private static final long IDLE_NANOS = MINUTES.toNanos(10);
  private static final int MOST_PLACES = 256;

  /** Roughly the heap that one run of sequence numbers takes. */
  private static final long RUN_BYTES = 80;

  private final MemoryLease memory = RUNTIME.lease(MemoryUse.PRODUCER_ORDER);

  private final List<Place> places = new ArrayList<>(2);
  private final Set<DispatchTrigger> waiters = new HashSet<>();
  private long usedNanos = System.nanoTime();
  private boolean polls;

  synchronized void add(BridgedSource source, ActiveMQDestination name, long number) {
    usedNanos = System.nanoTime();
    Place place = placeOf(source, name);
    if (place == null) {
      if (places.size() >= MOST_PLACES) {
        forget(places.get(0));
      }
      place = new Place(source, name);
      places.add(place);
    }
    change(place, numbers -> numbers.add(number, memory.overdraft() == 0));
  }

  /**
   * Forgets a message. With {@code andEarlier} it also forgets the earlier ones in that place,
   * which waiting can no longer save.
   */
  void remove(BridgedSource source, ActiveMQDestination name, long number, boolean andEarlier) {
    synchronized (this) {
      Place place = placeOf(source, name);
      if (place == null || !(andEarlier || place.numbers.contains(number))) {
        return;
      }
      place.stalled &= !andEarlier;
      change(
          place,
          andEarlier
              ? numbers -> numbers.removeUpTo(number)
              : numbers -> numbers.remove(number, memory.overdraft() == 0));
    }
    wakeWaiters();
  }

  /**
   * Whether an earlier message of this producer is still to cross the bridge from another queue or
   * subscription.
   */
  boolean precede(
      BridgedSource own,
      ActiveMQDestination ownName,
      Message message,
      ConnectionContext bridge,
      DispatchTrigger waiter) {
    long number = message.getMessageId().getProducerSequenceId();
    List<Runnable> requests = new ArrayList<>(0);
    boolean waits = false;
    synchronized (this) {
      for (int i = places.size() - 1; i >= 0; i--) {
        Place place = places.get(i);
        AbstractSubscription consumer =
            place.is(own, ownName) || !place.numbers.hasBelow(number)
                ? null
                : place.source.consumerOn(bridge);
        if (consumer != null && isWorthWaitingFor(place, consumer, number)) {
          waits = true;
          // Two places that wait for each other must not wake each other without end.
          long now = System.nanoTime();
          if (place.requestedBelow < number || now - place.requestedNanos >= POLL_NANOS) {
            place.requestedBelow = Math.max(place.requestedBelow, number);
            place.requestedNanos = now;
            requests.add(() -> place.source.request(message, consumer));
          }
        }
      }
      if (waits) {
        waiters.add(waiter);
        if (!polls) {
          AGENT.after(POLL_MILLIS, this::poll);
          polls = true;
        }
      }
    }
    requests.forEach(Runnable::run);
    return waits;
  }

  /** Forgets everything if the producer has long been idle. True if nothing is left. */
  synchronized boolean retireIfIdle() {
    if (System.nanoTime() - usedNanos > IDLE_NANOS) {
      new ArrayList<>(places).forEach(this::forget);
    }
    return places.isEmpty();
  }

  private boolean isWorthWaitingFor(Place place, AbstractSubscription consumer, long number) {
    GatedConsumer gated = GatedConsumer.find(consumer);
    boolean everHeld = gated != null && gated.wasEverHeld();
    boolean full = consumer.isFull();
    if (full && !everHeld) {
      return false; // The stock broker would not wait either.
    }
    if (place.stalled && !(gated != null && gated.isHeld())) {
      return false;
    }
    long now = System.nanoTime();
    if (now - place.askedNanos > TIMEOUT_NANOS) {
      place.awaitedSinceNanos = now;
    }
    place.askedNanos = now;
    long quietNanos = Math.min(now - place.awaitedSinceNanos, now - place.source.progressNanos());
    boolean gaveUp = quietNanos > (full ? LONG_TIMEOUT_NANOS : TIMEOUT_NANOS);
    if (gaveUp || (quietNanos >= POLL_NANOS && place.source.isEmpty())) {
      place.stalled = gaveUp;
      place.awaitedSinceNanos = now;
      change(place, numbers -> numbers.removeUpTo(number - 1));
      return false;
    }
    if (everHeld) {
      LOG.leftAlone(
          "producer order across destinations",
          "on a network bridge, messages are not held while a later persistent message of their"
              + " producer waits elsewhere, since the far broker may drop overtaken ones as duplicates"
              + " (first seen on "
              + Printable.quoted(place.name.getPhysicalName())
              + "; a producer for each destination avoids this)");
    }
    return true;
  }

  private void poll() {
    synchronized (this) {
      polls = false;
    }
    wakeWaiters();
  }

  private void wakeWaiters() {
    List<DispatchTrigger> due;
    synchronized (this) {
      if (waiters.isEmpty()) {
        return;
      }
      due = new ArrayList<>(waiters);
      waiters.clear();
    }
    due.forEach(DispatchTrigger::wake);
  }

  private @Nullable Place placeOf(BridgedSource source, ActiveMQDestination name) {
    for (Place place : places) {
      if (place.is(source, name)) {
        return place;
      }
    }
    return null;
  }

  private void forget(Place place) {
    memory.give(RUN_BYTES * place.numbers.runs());
    places.remove(place);
  }

  private void change(Place place, Consumer<SequenceRanges> change) {
    int before = place.numbers.runs();
    change.accept(place.numbers);
    memory.force(RUN_BYTES * (place.numbers.runs() - before));
    if (place.numbers.isEmpty() && !place.stalled) {
      places.remove(place);
    }
  }

  /** One queue, or one topic of one subscription. */
  private static final class Place {
    final BridgedSource source;
    final ActiveMQDestination name;
    final SequenceRanges numbers = new SequenceRanges();

    /**
     * Set when waiting for it timed out. It is not waited for again until the bridge takes a
     * message from here.
     */
    boolean stalled;

    long awaitedSinceNanos = System.nanoTime();
    long askedNanos = awaitedSinceNanos;
    long requestedNanos;
    long requestedBelow = Long.MIN_VALUE;

    Place(BridgedSource source, ActiveMQDestination name) {
      this.source = source;
      this.name = name;
    }

    boolean is(BridgedSource otherSource, ActiveMQDestination otherName) {
      return source == otherSource && name.equals(otherName);
    }
  }
}
