package sluice.enforcement.workqueue;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Counts each tenant's messages in a queue that is fair without a {@link SubQueueScheduler}, for
 * reports. A message counts for as long as it has a rank, which in a queue is until it is
 * acknowledged. Its lock is innermost.
 */
public final class TenantBacklogs implements QueueReport.Source {
  /** The heap that one message takes here. */
  public static final int ENTRY_BYTES = 40;

  private final LongSupplier clock;
  private final Map<String, Backlog> byTenant = new HashMap<>();
  private RecentCount departures = new RecentCount();

  /** One message, in its tenant's list by order of arrival. */
  public static final class Entry {
    private final Backlog backlog;
    private final int level;
    private final long arrivalNanos;
    private @Nullable Entry earlier;
    private @Nullable Entry later;

    private Entry(Backlog backlog, int level, long arrivalNanos) {
      this.backlog = backlog;
      this.level = level;
      this.arrivalNanos = arrivalNanos;
    }
  }

  private static final class Backlog {
    final String tenant;
    final RecentCount departures = new RecentCount();
    int size;
    @Nullable Entry first;
    @Nullable Entry last;

    Backlog(String tenant) {
      this.tenant = tenant;
    }
  }

  public TenantBacklogs(LongSupplier clock) {
    this.clock = clock;
  }

  /** Counts a message until its entry is removed, which must happen once. */
  public synchronized Entry add(String tenant, int level, long ageNanos) {
    Backlog backlog = byTenant.computeIfAbsent(tenant, Backlog::new);
    Entry entry = new Entry(backlog, level, clock.getAsLong() - ageNanos);
    entry.earlier = backlog.last;
    if (backlog.last == null) {
      backlog.first = entry;
    } else {
      backlog.last.later = entry;
    }
    backlog.last = entry;
    backlog.size++;
    return entry;
  }

  public synchronized void remove(Entry entry) {
    Backlog backlog = entry.backlog;
    if (entry.earlier == null) {
      backlog.first = entry.later;
    } else {
      entry.earlier.later = entry.later;
    }
    if (entry.later == null) {
      backlog.last = entry.earlier;
    } else {
      entry.later.earlier = entry.earlier;
    }
    long now = clock.getAsLong();
    backlog.departures.add(now);
    departures.add(now);
    if (--backlog.size == 0) {
      byTenant.remove(backlog.tenant);
    }
    if (byTenant.isEmpty()) {
      departures = new RecentCount(); // A new sort removes all, and those were not delivered.
    }
  }

  @Override
  public synchronized QueueReport report() {
    long now = clock.getAsLong();
    double all = departures.at(now);
    return new QueueReport(
        QueueReport.largest(
                byTenant.values(), backlog -> backlog.size, backlog -> !backlog.tenant.isEmpty())
            .stream()
            .map(backlog -> keyOf(backlog, all, now))
            .collect(Collectors.toList()),
        now);
  }

  private static QueueReport.Key keyOf(Backlog backlog, double allDepartures, long nowNanos) {
    Entry first = requireNonNull(backlog.first);
    return new QueueReport.Key(
        backlog.tenant,
        first.level,
        backlog.size,
        nowNanos - first.arrivalNanos,
        QueueReport.shareOf(backlog.departures.at(nowNanos), allDepartures),
        QueueReport.ITS_TURN);
  }
}
