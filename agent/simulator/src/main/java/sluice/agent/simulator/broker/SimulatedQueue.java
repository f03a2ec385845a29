package sluice.agent.simulator.broker;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.PolicyDropController;
import sluice.enforcement.PolicyQueueSorter;
import sluice.enforcement.SerialDispatchTrigger;
import sluice.enforcement.order.RoundRobinRankAssigner;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropScan;
import sluice.spi.drop.UnscannedMessages;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.Rank;
import sluice.spi.order.SortKey;
import sluice.spi.order.SortOrder;

/** A simulated queue or subscription, which offers its next message to its consumers in turn. */
final class SimulatedQueue implements PolicyDropController.Scanner {
  final SimulatedAgent agent;
  final Address address;
  final PolicyDropController dropController;
  final SerialDispatchTrigger trigger;
  final LongSupplier undelivered = this::size;
  private final PolicyQueueSorter sorter;
  private final RoundRobinRankAssigner ranks = new RoundRobinRankAssigner();
  private final TreeMap<Rank, SimulatedQueueEntry> waiting = new TreeMap<>();
  private final List<SimulatedConsumer> consumers = new ArrayList<>();
  private final Set<String> clients = new HashSet<>();
  private final QueueScheduler<SimulatedQueueEntry> scheduler;
  private final QueueScheduler.Selection<SimulatedQueueEntry> selection;
  private SortOrder scheduledFor = SortOrder.UNSORTED;
  private int nextConsumer;
  private long stamps;

  /**
   * Creates a queue whose {@code owner} is its only consumer, or {@link Client#UNKNOWN} if several
   * may share it.
   */
  SimulatedQueue(SimulatedAgent agent, Address address, Client owner) {
    this.agent = agent;
    this.address = address;
    this.trigger = new SerialDispatchTrigger(agent.enforcer, this::dispatch);
    this.sorter = new PolicyQueueSorter(agent.enforcer, address, false);
    this.dropController = new PolicyDropController(agent.enforcer, this);
    this.scheduler = sorter.newScheduler(trigger);
    this.selection = scheduler.newSelection();
    sorter.setOwner(owner);
    dropController.setOwner(owner);
  }

  void addConsumer(Client client, List<SimulatedLink> links) {
    if (clients.add(client.key)) {
      consumers.add(new SimulatedConsumer(this, client, links));
    }
  }

  int size() {
    return waiting.size();
  }

  void add(SimulatedMessage message) {
    if (agent.enforcer.features().watchesQueues()) {
      dropController.arrived(address, message, stamps + 1, message.wireBytes());
    }
    scheduleAgainIfDue();
    SortKey sortKey = sortKeyOf(message);
    SimulatedQueueEntry entry =
        new SimulatedQueueEntry(this, message, ++stamps, ranks.enter(sortKey));
    waiting.put(entry.rank, entry);
    entry.scheduled = scheduledFor.isScheduled() ? scheduler.add(sortKey, entry, 0) : null;
    dispatch();
  }

  private SortKey sortKeyOf(SimulatedMessage message) {
    return sorter.sortKeyOf(address, message, Objects.toString(message.field("JMSXGroupID"), null));
  }

  /** Starts over when a condition has changed the policies that the scheduler goes by. */
  private void scheduleAgainIfDue() {
    SortOrder order = sorter.sortOrder();
    if (order != scheduledFor && (order.isScheduled() || scheduledFor.isScheduled())) {
      List<SimulatedQueueEntry> all = new ArrayList<>(waiting.values());
      all.sort(Comparator.comparingLong(SimulatedQueueEntry::stamp));
      scheduler.startOver(
          all.stream()
              .map(entry -> entry.scheduled)
              .filter(Objects::nonNull)
              .collect(Collectors.toList()));
      for (SimulatedQueueEntry entry : all) {
        entry.scheduled =
            order.isScheduled()
                ? scheduler.add(sortKeyOf(entry.message), entry, entry.ageNanos())
                : null;
      }
    }
    scheduledFor = order;
  }

  private @Nullable SimulatedQueueEntry next() {
    if (!scheduledFor.isScheduled()) {
      return waiting.isEmpty() ? null : waiting.firstEntry().getValue();
    }
    QueueScheduler.Entry<SimulatedQueueEntry> best = selection.next();
    return best == null ? null : best.message();
  }

  private void unschedule(SimulatedQueueEntry entry) {
    if (entry.scheduled != null) {
      scheduler.remove(entry.scheduled);
    }
  }

  boolean dispatch() {
    int refusals = 0;
    scheduleAgainIfDue();
    for (SimulatedQueueEntry head; refusals < consumers.size() && (head = next()) != null; ) {
      SimulatedConsumer consumer = consumers.get(nextConsumer);
      nextConsumer = (nextConsumer + 1) % consumers.size();
      if (consumer.take(head)) {
        vacate(head.rank);
        unschedule(head);
        refusals = 0;
      } else {
        refusals++;
      }
    }
    return false;
  }

  @Override
  public void execute(Runnable task) {
    agent.scanSoon(task);
  }

  @Override
  public long newestStamp() {
    return stamps;
  }

  @Override
  public void scan(PolicyDropController self) {
    boolean inOrder =
        Integer.bitCount(sorter.sortOrder().levels) <= 1
            && !sorter.sortOrder().fair
            && !scheduledFor.isScheduled();
    DropScan<SimulatedQueueEntry> scan = self.dropScan(inOrder, true);
    int seen = 0;
    for (Iterator<SimulatedQueueEntry> each = waiting.values().iterator();
        each.hasNext() && scan.wantsMore();
        seen++) {
      scan.add(each.next());
    }
    agent.scanned(seen);
    for (Drop<SimulatedQueueEntry> drop :
        scan.finish((long) size() - seen, false, this::offerAll)) {
      drop.message.message.statistics.dropped();
      SimulatedQueueEntry successor = drop.successor();
      if (successor != null && successor.scheduled != null && drop.message.scheduled != null) {
        scheduler.moveUp(successor.scheduled, drop.message.scheduled);
      }
      unschedule(drop.message);
      vacate(successor == null ? drop.message.rank : successor.rank);
      if (successor != null) {
        successor.rank = drop.message.rank;
        waiting.put(successor.rank, successor);
      }
    }
    dispatch();
  }

  private boolean offerAll(UnscannedMessages.Search<SimulatedQueueEntry> search) {
    for (SimulatedQueueEntry entry :
        waiting.tailMap(Rank.numbered(search.belowLevel(), Long.MAX_VALUE)).values()) {
      if (!search.wantsMore()) {
        break;
      }
      search.takes(entry);
    }
    return true;
  }

  private void vacate(Rank place) {
    waiting.remove(place);
    ranks.leave(place);
  }
}
