package sluice.enforcement.drop;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Remembers when the messages of one queue arrived, with no memory for each message. A message has
 * a stamp that mostly rises with time, and this keeps the time of the last arrival in each span of
 * stamps. So an age is never too high, and too low by at most a millisecond or a 32nd. Not
 * thread-safe.
 */
public final class ArrivalTimes {
  /** The arrival time of a message that was there before tracking began. */
  public static final long UNSEEN = Long.MIN_VALUE;

  private static final long SPAN_NANOS = MILLISECONDS.toNanos(1);
  private static final int SPANS_PER_AGE = 32;
  private static final int FEW_SPANS = 128;
  private static final int MOST_SPANS = 10_000;

  /**
   * Arrival times, by the highest stamp in each span. The newest span is kept apart, so that most
   * arrivals allocate nothing.
   */
  private final TreeMap<Long, Long> spans = new TreeMap<>();

  private long[] fences = {};
  private boolean isOpen;
  private long highest = Long.MIN_VALUE;
  private long firstNanos = UNSEEN;
  private long openedNanos;
  private long lastNanos;
  private int thinAt = FEW_SPANS;

  public void note(long stamp, long nowNanos) {
    firstNanos = firstNanos == UNSEEN ? nowNanos : firstNanos;
    boolean inOpenSpan = isOpen && nowNanos - openedNanos < SPAN_NANOS;
    if (stamp <= highest && !(inOpenSpan && (spans.isEmpty() || stamp > spans.lastKey()))) {
      noteLate(stamp, nowNanos);
    } else {
      if (!inOpenSpan) {
        close();
        isOpen = true;
        openedNanos = nowNanos;
      }
      highest = Math.max(highest, stamp);
      lastNanos = nowNanos;
    }
    if (spans.size() > thinAt) {
      thin(nowNanos);
    }
  }

  /**
   * Notes that the messages above the last arrival, up to this stamp, arrived at an unknown time.
   */
  public void noteUnseenUpTo(long stamp) {
    if (stamp > highest) {
      close();
      highest = stamp;
      spans.put(stamp, UNSEEN);
    }
  }

  /** When the message arrived. One whose arrival was missed counts from now. */
  public long nanosOf(long stamp, long nowNanos) {
    if (stamp > highest) {
      note(stamp, nowNanos);
    }
    Map.Entry<Long, Long> span = spans.ceilingEntry(stamp);
    return span == null ? lastNanos : span.getValue();
  }

  /** From now on, no arrival before one of these moments is taken for one after it. */
  public void keepApartAt(long[] momentsNanos) {
    close();
    fences = momentsNanos;
  }

  /** Forgets all arrivals, once the queue is empty. */
  public void clear() {
    spans.clear();
    isOpen = false;
    highest = Long.MIN_VALUE;
    thinAt = FEW_SPANS;
    firstNanos = UNSEEN;
  }

  int spans() {
    return spans.size();
  }

  /**
   * Notes an arrival out of order, as after a transaction or a scheduled delay. It gets a span of
   * its own.
   */
  private void noteLate(long stamp, long nowNanos) {
    close();
    spans.putIfAbsent(stamp - 1, nanosOf(stamp, nowNanos));
    spans.put(stamp, nowNanos);
  }

  private void close() {
    if (isOpen) {
      spans.put(highest, lastNanos);
      isOpen = false;
    }
  }

  /** Joins neighbours that are close for their age; and any, if there are still too many. */
  private void thin(long nowNanos) {
    join(nowNanos, false);
    if (spans.size() > MOST_SPANS) {
      join(nowNanos, true);
    }
    thinAt = Math.max(FEW_SPANS, spans.size() * 3 / 2);
  }

  private void join(long nowNanos, boolean any) {
    List<Map.Entry<Long, Long>> all = new ArrayList<>(spans.size());
    spans.forEach((stamp, nanos) -> all.add(new AbstractMap.SimpleEntry<>(stamp, nanos)));
    long earliest = firstNanos;
    for (int i = 0; i + 1 < all.size(); i++) {
      long one = all.get(i).getValue();
      long next = all.get(i + 1).getValue();
      long later = one - next > 0 ? one : next;
      long from = earliest - next < 0 ? earliest : next;
      boolean seen = one != UNSEEN && next != UNSEEN;
      if (seen
          ? (any ? i % 2 == 0 : later - from <= (nowNanos - later) / SPANS_PER_AGE)
              && !areKeptApart(one, next)
          : one == next) {
        spans.remove(all.get(i).getKey());
        spans.put(all.get(i + 1).getKey(), later);
        all.get(i + 1).setValue(later);
        earliest = from;
      } else {
        // A span's first arrival is not kept, but came after the span before it had ended.
        earliest = seen && one - next < 0 ? one : earliest;
      }
    }
  }

  private boolean areKeptApart(long oneNanos, long otherNanos) {
    return Arrays.stream(fences)
        .anyMatch(fence -> (oneNanos - fence < 0) != (otherNanos - fence < 0));
  }
}
