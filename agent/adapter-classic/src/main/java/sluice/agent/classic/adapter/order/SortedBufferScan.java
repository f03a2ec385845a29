package sluice.agent.classic.adapter.order;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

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
import sluice.spi.drop.UnscannedMessages;
import sluice.spi.host.Printable;

/**
 * Feeds the messages of a sorted queue or subscription to a drop scan. It reads ahead in the
 * backlog as far as the memory for sorting allows. Used under the sorted cursor's monitor.
 */
final class SortedBufferScan implements UnscannedMessages<QueuedMessage> {
  /** Bounds how long one search holds the broker's locks. The next scan reads on. */
  private static final int MOST_READ_AHEAD = 10_000;

  private final SortedCursor cursor;
  private final ActiveMQDestination name;
  private final Function<SortedEntry, @Nullable QueuedMessage> load;
  private final Set<SortedEntry> shown = Collections.newSetFromMap(new IdentityHashMap<>());
  private final List<SortedEntry> borrowed = new ArrayList<>();

  /**
   * Creates a scan that reads each entry's message with {@code load}, which gives null for one that
   * cannot be dropped.
   */
  SortedBufferScan(
      SortedCursor cursor,
      ActiveMQDestination name,
      Function<SortedEntry, @Nullable QueuedMessage> load) {
    this.cursor = cursor;
    this.name = name;
    this.load = load;
  }

  /**
   * Passes the messages on in the order of dispatch, and returns how many entries it has visited.
   */
  int showHead(BooleanSupplier wantsMore, Consumer<QueuedMessage> visitor) {
    cursor.buffer.forgetAcknowledged();
    for (SortedEntry entry = cursor.buffer.after(null);
        entry != null && wantsMore.getAsBoolean();
        entry = cursor.buffer.after(entry.rank)) {
      show(entry, visitor);
    }
    while (wantsMore.getAsBoolean()) {
      List<SortedEntry> more = cursor.readAhead();
      if (more.isEmpty()) {
        break;
      }
      more.forEach(entry -> show(entry, visitor));
    }
    return shown.size();
  }

  /**
   * An upper bound, since the store counts a queue's persistent messages also while they are paged
   * in.
   */
  @Override
  public long mostBytes() {
    return cursor.messageSize() + (cursor.page == null ? 0 : cursor.page.messageSize());
  }

  @Override
  public boolean offerTo(Search<QueuedMessage> search) {
    for (SortedEntry entry : cursor.buffer.entries()) {
      offer(entry, search);
    }
    for (int read = 0; search.wantsMore(); ) {
      if (read >= MOST_READ_AHEAD) {
        return false;
      }
      List<SortedEntry> more = cursor.readAhead();
      if (more.isEmpty()) {
        return cursor.size() <= cursor.buffer.size() || reportOutOfReach(name);
      }
      more.forEach(entry -> offer(entry, search));
      read += more.size();
    }
    return true;
  }

  /** Lets go of the bodies that were read from the store for messages that go on waiting. */
  void releaseBorrowed() {
    borrowed.stream().filter(entry -> entry.waits).forEach(SortedEntry::release);
  }

  /** As {@link #releaseBorrowed}, but keeps those of the head for the next scan. */
  void releaseBehindHead() {
    for (SortedEntry entry : cursor.buffer.entries()) {
      if (entry.borrowed && !shown.contains(entry)) {
        entry.release();
      }
    }
  }

  /** Logs once that a search could not reach every message, and returns false. */
  static boolean reportOutOfReach(ActiveMQDestination name) {
    LOG.leftAlone(
        "backlog out of reach",
        "a backlog stays over its max-backlog, since it may hold less important messages deeper than Sluice has memory to look (first seen on "
            + Printable.quoted(name.getPhysicalName())
            + ")");
    return false;
  }

  private void show(SortedEntry entry, Consumer<QueuedMessage> visitor) {
    shown.add(entry);
    if (entry.node == null) {
      borrowed.add(entry);
    }
    QueuedMessage queued = load.apply(entry);
    if (queued != null) {
      visitor.accept(queued);
    }
  }

  private void offer(SortedEntry entry, Search<QueuedMessage> search) {
    if (!search.wantsMore() || entry.rank.level >= search.belowLevel() || shown.contains(entry)) {
      return;
    }
    boolean wasUnloaded = entry.node == null;
    QueuedMessage queued = load.apply(entry);
    if (queued != null && search.takes(queued)) {
      shown.add(entry);
    } else if (wasUnloaded) {
      entry.release();
    }
  }
}
