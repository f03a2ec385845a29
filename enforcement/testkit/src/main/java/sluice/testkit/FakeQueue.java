package sluice.testkit;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.TreeMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import sluice.spi.QosRuntime;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.dispatch.Settlement;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;
import sluice.spi.drop.DropScan;
import sluice.spi.drop.QueueHandle;
import sluice.spi.message.Address;
import sluice.spi.order.QueueSorter;
import sluice.spi.order.Rank;
import sluice.spi.order.RankAssigner;

/**
 * One queue of a {@link FakeBroker}. It keeps its messages in order of rank, and offers the first
 * to each consumer in turn.
 */
final class FakeQueue {
  final Address address;
  final LongSupplier clock;
  final DropController drops;
  final Deliveries deliveries;
  final DispatchTrigger trigger;
  private final QosRuntime runtime;
  private final QueueSorter sorter;
  private final RankAssigner ranks;
  private final TreeMap<Rank, FakeMessage> waiting = new TreeMap<>();
  private final Deque<FakeConsumer> consumers = new ArrayDeque<>();
  private final AtomicLong stamps = new AtomicLong();

  FakeQueue(QosRuntime runtime, LongSupplier clock, String name) {
    this.runtime = runtime;
    this.clock = clock;
    address = Address.of(Address.Kind.QUEUE, name);
    sorter = runtime.newSorter(address, false);
    ranks = sorter.newRanks();
    deliveries = runtime.newDeliveries();
    trigger = runtime.newTrigger(this::dispatch);
    drops = runtime.newDropController(this, new Handle());
  }

  synchronized int size() {
    return waiting.size();
  }

  synchronized FakeMessage add(MessageContent content) {
    FakeMessage message = new FakeMessage(this, content, stamps.get() + 1);
    drops.arrived(address, message, message.stamp(), message.wireBytes());
    stamps.incrementAndGet();
    message.rank =
        ranks.enter(sorter.sortKeyOf(address, message, content.properties.get("JMSXGroupID")));
    waiting.put(message.rank, message);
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

  /** Ends a delivery. A message that has failed waits again, in its old place. */
  synchronized void settle(FakeMessage message, Settlement outcome) {
    deliveries.take(message.id()).settle(outcome);
    if (outcome == Settlement.FAILED) {
      message.redelivered = true;
      waiting.put(message.rank, message);
    } else {
      ranks.leave(message.rank);
    }
  }

  synchronized boolean dispatch() {
    for (int refusals = 0; !waiting.isEmpty() && refusals < consumers.size(); ) {
      FakeConsumer consumer = consumers.remove();
      consumers.add(consumer);
      if (consumer.offer(waiting.firstEntry().getValue())) {
        waiting.pollFirstEntry();
        refusals = 0;
      } else {
        refusals++;
      }
    }
    return false;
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
