package sluice.testkit;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.spi.QosRuntime;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.dispatch.Settlement;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;
import sluice.spi.drop.DropScan;
import sluice.spi.drop.QueueHandle;
import sluice.spi.message.Address;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.Rank;
import sluice.spi.order.RankAssigner;
import sluice.spi.order.SortKey;
import sluice.spi.order.SortOrder;

/**
 * One queue of a {@link FakeBroker}. It keeps its messages in order of rank, and offers the first,
 * or its scheduler's choice, to each consumer in turn.
 */
final class FakeQueue {
  final Address address;
  final LongSupplier clock;
  final DropController drops;
  final Deliveries deliveries;
  final DispatchTrigger trigger;
  final QosRuntime runtime;
  private final Consumer<MessageContent> deadLetters;
  private final QueueSorter sorter;
  private final RankAssigner ranks;
  final QueueScheduler<FakeMessage> scheduler;
  private final QueueScheduler.Selection<FakeMessage> selection;
  private SortOrder sortedFor = SortOrder.UNSORTED;
  private final TreeMap<Rank, FakeMessage> waiting = new TreeMap<>();
  private final Deque<FakeConsumer> consumers = new ArrayDeque<>();
  private final AtomicLong stamps = new AtomicLong();

  FakeQueue(
      QosRuntime runtime, LongSupplier clock, String name, Consumer<MessageContent> deadLetters) {
    this.deadLetters = deadLetters;
    this.runtime = runtime;
    this.clock = clock;
    address = Address.of(Address.Kind.QUEUE, name);
    sorter = runtime.newSorter(address, false);
    ranks = sorter.newRanks();
    deliveries = runtime.newDeliveries();
    trigger = runtime.newTrigger(this::dispatch);
    scheduler = runtime.newScheduler(sorter, trigger);
    selection = scheduler.newSelection();
    drops = runtime.newDropController(this, new Handle());
  }

  synchronized int size() {
    return waiting.size();
  }

  synchronized FakeMessage add(MessageContent content) {
    FakeMessage message = new FakeMessage(this, content, stamps.get() + 1);
    drops.arrived(address, message, message.stamp(), message.wireBytes());
    stamps.incrementAndGet();
    scheduleAgainIfDue();
    message.rank = ranks.enter(sortKeyOf(message));
    waiting.put(message.rank, message);
    schedule(message);
    dispatch();
    return message;
  }

  synchronized void addConsumer(FakeConsumer consumer) {
    consumers.add(consumer);
    dispatch();
  }

  synchronized void removeConsumer(FakeConsumer consumer) {
    consumers.remove(consumer);
  }

  /** Counts a failed delivery. A message that has failed too often becomes a dead letter. */
  synchronized void fail(FakeMessage message) {
    boolean isLast = ++message.failures >= BrokerUnderTest.ATTEMPTS;
    if (deliveries.fail(message.id(), message.failures, isLast)) {
      message.failures = Math.max(1, message.failures - 1);
    }
    if (message.failures < BrokerUnderTest.ATTEMPTS) {
      giveBack(message);
    } else {
      settle(message, Settlement.FAILED);
      deadLetters.accept(message.content);
    }
  }

  /** Lets a message wait again, in its old place. */
  synchronized void giveBack(FakeMessage message) {
    message.redelivered = true;
    waiting.put(message.rank, message);
    schedule(message);
    deliveries.take(message.id()).settle(Settlement.FAILED);
  }

  /** Ends the last delivery of a message. */
  synchronized void settle(FakeMessage message, Settlement outcome) {
    deliveries.take(message.id()).settle(outcome);
    ranks.leave(message.rank);
  }

  synchronized boolean dispatch() {
    scheduleAgainIfDue();
    FakeMessage next;
    for (int refusals = 0; refusals < consumers.size() && (next = next()) != null; ) {
      FakeConsumer consumer = consumers.remove();
      consumers.add(consumer);
      if (consumer.offer(next)) {
        waiting.remove(next.rank);
        unschedule(next);
        refusals = 0;
      } else {
        refusals++;
      }
    }
    return false;
  }

  private @Nullable FakeMessage next() {
    if (!sortedFor.isScheduled()) {
      return waiting.isEmpty() ? null : waiting.firstEntry().getValue();
    }
    QueueScheduler.Entry<FakeMessage> best = selection.next();
    return best == null ? null : best.message();
  }

  private SortKey sortKeyOf(FakeMessage message) {
    return sorter.sortKeyOf(address, message, message.content.properties.get("JMSXGroupID"));
  }

  private void scheduleAgainIfDue() {
    if (sortedFor != sorter.sortOrder()) {
      sortedFor = sorter.sortOrder();
      List<FakeMessage> all = new ArrayList<>(waiting.values());
      all.sort(Comparator.comparingLong(FakeMessage::stamp));
      scheduler.startOver(
          all.stream()
              .map(FakeMessage::scheduled)
              .filter(Objects::nonNull)
              .collect(Collectors.toList()));
      all.forEach(this::schedule);
    }
  }

  private void schedule(FakeMessage message) {
    message.entry =
        !sortedFor.isScheduled()
            ? null
            : message.redelivered
                ? scheduler.addReturned(
                    sortKeyOf(message),
                    message,
                    message.ageNanos(),
                    message.stamp(),
                    message.failures)
                : scheduler.add(sortKeyOf(message), message, message.ageNanos());
  }

  private void unschedule(FakeMessage message) {
    if (message.entry != null) {
      scheduler.remove(message.entry);
      message.entry = null;
    }
  }

  private synchronized List<Drop<FakeMessage>> selectDrops(DropController controller) {
    DropScan<FakeMessage> scan =
        controller.dropScan(!sorter.sortOrder().needsSorting(), !consumers.isEmpty());
    Deque<FakeMessage> unseen = new ArrayDeque<>(waiting.values());
    while (!unseen.isEmpty() && scan.wantsMore()) {
      scan.add(unseen.remove());
    }

    List<Drop<FakeMessage>> selected =
        scan.finish(
            unseen.size(),
            false,
            search -> {
              while (!unseen.isEmpty() && search.wantsMore()) {
                search.takes(unseen.remove());
              }
              return true;
            });
    for (Drop<FakeMessage> drop : selected) {
      FakeMessage successor = drop.successor();
      if (successor != null && successor.entry != null && drop.message.entry != null) {
        scheduler.moveUp(successor.entry, drop.message.entry);
      }
      unschedule(drop.message);
      Rank vacated = successor == null ? drop.message.rank : successor.rank;
      waiting.remove(vacated);
      ranks.leave(vacated);
      if (successor != null) {
        successor.rank = drop.message.rank;
        waiting.put(successor.rank, successor);
      }
    }
    return selected;
  }

  /** A dropped message is simply forgotten, so none is ever put back. */
  private static final class Handle implements QueueHandle<FakeQueue, FakeMessage> {
    @Override
    public void execute(FakeQueue queue, Runnable scan) {
      queue.runtime.agent().execute(scan);
    }

    @Override
    public long newestStamp(FakeQueue queue) {
      return queue.stamps.get();
    }

    @Override
    public State state(FakeQueue queue) {
      return State.SERVING;
    }

    @Override
    public List<Drop<FakeMessage>> selectDrops(FakeQueue queue, DropController controller) {
      return queue.selectDrops(controller);
    }

    @Override
    public boolean canExpire(FakeQueue queue, FakeMessage message) {
      return true;
    }

    @Override
    public boolean dispose(FakeQueue queue, Drop<FakeMessage> drop) {
      return true;
    }

    @Override
    public void putBack(FakeQueue queue, List<Drop<FakeMessage>> refused) {
      throw new AssertionError("no drop was refused");
    }
  }
}
