package sluice.agent.classic.adapter.order;

import java.util.ArrayList;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import java.util.function.Function;
import org.apache.activemq.command.ActiveMQDestination;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Log;
import sluice.enforcement.drop.Remainder;
import sluice.policy.text.Printable;

/**
 * Shows a sweep the messages of a sorted cursor, which reads ahead in its backlog as far as it has
 * room. Used under the cursor's monitor.
 */
final class FrontWalk implements Remainder<Spot> {
  /** Bounds how long one search holds the broker's locks. The next sweep reads on. */
  private static final int MOST_READ_AHEAD = 10_000;

  private final SortedCursor cursor;
  private final ActiveMQDestination name;
  private final Function<Entry, @Nullable Spot> load;
  private final Set<Entry> shown = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<Entry> borrowed = new ArrayList<>();

  /** Takes how to read an entry's message; that gives null for one that cannot be dropped. */
  FrontWalk(SortedCursor cursor, ActiveMQDestination name, Function<Entry, @Nullable Spot> load) {
    this.cursor = cursor;
    this.name = name;
    this.load = load;
  }

  /** Shows them in the order of dispatch, and returns how many entries it has passed. */
  int showHead(BooleanSupplier wantsMore, Consumer<Spot> survey) {
    cursor.front.forgetAcknowledged();
    for (Entry entry = cursor.front.after(null);
        entry != null && wantsMore.getAsBoolean();
        entry = cursor.front.after(entry.rank)) {
      show(entry, survey);
    }
    while (wantsMore.getAsBoolean()) {
      List<Entry> more = cursor.readAhead();
      if (more.isEmpty()) {
        break;
      }
      more.forEach(entry -> show(entry, survey));
    }
    return shown.size();
  }

  /** The store counts a queue's persistent messages also while they are paged in. */
  @Override
  public long mostBytes() {
    return cursor.messageSize() + (cursor.page == null ? 0 : cursor.page.messageSize());
  }

  @Override
  public boolean offerTo(Search<Spot> search) {
    for (Entry entry : cursor.front.entries()) {
      offer(entry, search);
    }
    for (int read = 0; search.wantsMore(); ) {
      if (read >= MOST_READ_AHEAD) {
        return false;
      }
      List<Entry> more = cursor.readAhead();
      if (more.isEmpty()) {
        return cursor.size() <= cursor.front.size() || reportOutOfReach(name);
      }
      more.forEach(entry -> offer(entry, search));
      read += more.size();
    }
    return true;
  }

  /** Lets go of the bodies that were read from the store for messages that go on waiting. */
  void releaseBorrowed() {
    borrowed.stream().filter(entry -> entry.waits).forEach(Entry::release);
  }

  /** As {@link #releaseBorrowed}, but keeps those of the head for the next sweep. */
  void releaseBehindHead() {
    for (Entry entry : cursor.front.entries()) {
      if (entry.borrowed && !shown.contains(entry)) {
        entry.release();
      }
    }
  }

  /** Returns false, for a search that has not seen all. */
  static boolean reportOutOfReach(ActiveMQDestination name) {
    Log.leftAlone(
        "backlog out of reach",
        "a backlog stays over its max-backlog, since it may hold less important messages deeper than Sluice has memory to look (first seen on "
            + Printable.quoted(name.getPhysicalName())
            + ")");
    return false;
  }

  private void show(Entry entry, Consumer<Spot> survey) {
    shown.add(entry);
    if (entry.node == null) {
      borrowed.add(entry);
    }
    Spot spot = load.apply(entry);
    if (spot != null) {
      survey.accept(spot);
    }
  }

  private void offer(Entry entry, Search<Spot> search) {
    if (!search.wantsMore() || entry.rank.level >= search.belowLevel() || shown.contains(entry)) {
      return;
    }
    boolean wasParked = entry.node == null;
    Spot spot = load.apply(entry);
    if (spot != null && search.takes(spot)) {
      shown.add(entry);
    } else if (wasParked) {
      entry.release();
    }
  }
}
