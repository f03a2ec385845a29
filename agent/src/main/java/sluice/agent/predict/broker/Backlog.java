package sluice.agent.predict.broker;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.Iterator;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.LongSupplier;
import sluice.enforcement.Sorter;
import sluice.enforcement.Source;
import sluice.enforcement.Waitlist;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.Remainder;
import sluice.enforcement.drop.Survey;
import sluice.enforcement.order.Rank;
import sluice.enforcement.order.Ranking;
import sluice.policy.match.Address;
import sluice.policy.match.Client;

/** A queue or one subscription, which offers its head to its consumers in turn. */
final class Backlog implements Waitlist.Sweeper {
  final Machine machine;
  final Address address;
  final Waitlist waitlist;
  final Source source;
  final LongSupplier supply = this::size;
  private final Sorter sorter;
  private final Ranking ranking = new Ranking();
  private final TreeMap<Rank, Entry> waiting = new TreeMap<>();
  private final List<Consumer> consumers = new ArrayList<>();
  private final Set<String> clients = new HashSet<>();
  private int nextConsumer;
  private long stamps;

  /** Takes its only consumer, or {@link Client#UNKNOWN} if several may share it. */
  Backlog(Machine machine, Address address, Client owner) {
    this.machine = machine;
    this.address = address;
    this.source = machine.enforcer.source(this::dispatch);
    this.sorter = machine.enforcer.sorter(address, false);
    this.waitlist = machine.enforcer.waitlist(this);
    sorter.serve(owner);
    waitlist.serve(owner);
  }

  void attend(Client client, List<Wire> way) {
    if (clients.add(client.key)) {
      consumers.add(new Consumer(this, client, way));
    }
  }

  int size() {
    return waiting.size();
  }

  void add(Message message) {
    if (machine.enforcer.watchesLines()) {
      waitlist.arrived(address, message, stamps + 1, message.wireBytes());
    }
    Object group = message.field("JMSXGroupID");
    Rank rank =
        ranking.enter(sorter.kindOf(address, message, group == null ? null : group.toString()));
    waiting.put(rank, new Entry(this, message, ++stamps, rank));
    dispatch();
  }

  boolean dispatch() {
    int refusals = 0;
    while (!waiting.isEmpty() && refusals < consumers.size()) {
      Entry head = waiting.firstEntry().getValue();
      Consumer consumer = consumers.get(nextConsumer);
      nextConsumer = (nextConsumer + 1) % consumers.size();
      if (consumer.take(head)) {
        vacate(head.rank);
        refusals = 0;
      } else {
        refusals++;
      }
    }
    return false;
  }

  @Override
  public void execute(Runnable sweep) {
    machine.sweepSoon(sweep);
  }

  @Override
  public long newestStamp() {
    return stamps;
  }

  @Override
  public void sweep(Waitlist self) {
    boolean inOrder = Integer.bitCount(sorter.spread().levels) <= 1 && !sorter.spread().fair;
    Survey<Entry> survey = self.survey(inOrder, true);
    int seen = 0;
    for (Iterator<Entry> each = waiting.values().iterator();
        each.hasNext() && survey.wantsMore();
        seen++) {
      survey.add(each.next());
    }
    machine.sweptPast(seen);
    for (Drop<Entry> drop : survey.finish((long) size() - seen, false, this::offerAll)) {
      drop.message.message.score.dropped();
      Entry heir = drop.heir();
      vacate(heir == null ? drop.message.rank : heir.rank);
      if (heir != null) {
        heir.rank = drop.message.rank;
        waiting.put(heir.rank, heir);
      }
    }
    dispatch();
  }

  private boolean offerAll(Remainder.Search<Entry> search) {
    for (Entry entry :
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
    ranking.leave(place);
  }
}
