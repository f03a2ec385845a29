package sluice.enforcement.share;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.spi.fleet.RemoteWorkers;

/**
 * Credit-based flow control toward the queues of other brokers. Each such queue has a window: the
 * most messages that should wait there. The window doubles while that queue runs empty and messages
 * are held here, and shrinks while they pile up there. The fleet's thread asks the other broker for
 * its backlog, which gives new credit. Its lock is innermost.
 */
public final class RemoteQueues implements RemoteWorkers {
  private static final int FIRST_WINDOW = 8;
  private static final int SMALLEST_WINDOW = 2;
  private static final int LARGEST_WINDOW = 1 << 16;

  /** Messages for further queues of one broker go without credit. */
  private static final int MOST_QUEUES = 1000;

  /** A message may expire on its way, so at each answer a little of that count is forgotten. */
  private static final double STILL_IN_TRANSIT = 0.95;

  private final Runnable signal;
  private final Predicate<String> hasWindow;

  /** The queues that other brokers have asked about lately, and whether in this period. */
  private final Map<String, Boolean> askedAbout = new HashMap<>();

  private volatile Map<String, Map<String, Credit>> brokers = Collections.emptyMap();

  private static final class Credit {
    final Set<Runnable> wakes = new LinkedHashSet<>(2);
    int window = FIRST_WINDOW;
    long left = FIRST_WINDOW;
    long sentSinceAsked;

    /** Those that were sent before the last question, and have not been seen to arrive. */
    double inTransit;

    /** The queue's count of arrivals at the last answer; -1 if not known. */
    long arrivals = -1;

    boolean isInUse = true;

    /** Whether that broker could not say. It is asked again once this has been forgotten. */
    boolean isUnknown;

    /** Whether a third broker waits to hear that this backlog has shrunk. */
    boolean isWatched;

    boolean isLow() {
      return !wakes.isEmpty() || isWatched || (sentSinceAsked > 0 && left <= window / 2);
    }
  }

  /**
   * Starts with no broker known.
   *
   * @param signal wakes the fleet's thread; must not block
   * @param hasWindow tells whether the policy gives the consumers of a queue a window
   */
  public RemoteQueues(Runnable signal, Predicate<String> hasWindow) {
    this.hasWindow = hasWindow;
    this.signal = signal;
  }

  @Override
  public boolean areKnownAt(String broker, String queue) {
    if (!brokers.containsKey(broker) || !hasWindow.test(queue)) {
      return false;
    }
    synchronized (this) {
      Credit credit = queuesOf(broker).get(queue);
      return credit == null || !credit.isUnknown;
    }
  }

  @Override
  public boolean areKnown() {
    return !brokers.isEmpty();
  }

  @Override
  public synchronized boolean haveRoom(String broker, String queue, Runnable wake) {
    Credit credit = creditOf(broker, queue);
    if (credit == null || credit.left > 0 || credit.isUnknown) {
      return true;
    }
    if (credit.wakes.add(wake)) {
      signal.run();
    }
    return false;
  }

  @Override
  public synchronized void sent(String broker, String queue) {
    Credit credit = creditOf(broker, queue);
    if (credit != null) {
      boolean wasLow = credit.isLow();
      credit.left--;
      credit.sentSinceAsked++;
      if (!wasLow && credit.isLow()) {
        signal.run();
      }
    }
  }

  @Override
  public synchronized void relayed(String broker, String queue) {
    if (askedAbout.containsKey(queue)) {
      sent(broker, queue);
    }
  }

  /**
   * The shortest backlog among the brokers to which this one passes the queue's messages on, for a
   * broker that asks. From now on that is kept up to date for a while.
   */
  public synchronized long backlogBehind(String queue) {
    if (askedAbout.size() < MOST_QUEUES || askedAbout.containsKey(queue)) {
      askedAbout.put(queue, true);
    }
    long shortest = Long.MAX_VALUE;
    for (Map<String, Credit> queues : brokers.values()) {
      Credit credit = queues.get(queue);
      if (credit != null && !credit.isUnknown) {
        credit.isWatched = credit.left < credit.window;
        credit.isInUse |= credit.isWatched;
        shortest = Math.min(shortest, credit.window - credit.left);
      }
    }
    return shortest == Long.MAX_VALUE ? 0 : shortest;
  }

  /**
   * Sets the brokers that answer; whatever was held for others is woken. It also forgets the queues
   * that were not used since the last call, since their credit is out of date.
   */
  public void know(Set<String> answering) {
    List<Runnable> wakes = new ArrayList<>();
    synchronized (this) {
      Map<String, Map<String, Credit>> next = new HashMap<>();
      answering.forEach(broker -> next.put(broker, brokers.getOrDefault(broker, new HashMap<>())));
      brokers.forEach(
          (broker, queues) -> {
            queues.values().removeIf(credit -> !credit.isInUse && credit.wakes.isEmpty());
            for (Credit credit : queues.values()) {
              credit.isInUse = false;
              if (!next.containsKey(broker)) {
                wakes.addAll(credit.wakes);
              }
            }
          });
      brokers = next;
      askedAbout.values().removeIf(lately -> !lately);
      askedAbout.replaceAll((queue, lately) -> false);
    }
    wakes.forEach(Runnable::run);
  }

  /** The queues of that broker whose credit is low. */
  public synchronized List<String> lowAt(String broker) {
    List<String> low = new ArrayList<>();
    queuesOf(broker)
        .forEach(
            (queue, credit) -> {
              if (credit.isLow()) {
                low.add(queue);
              }
            });
    return low;
  }

  /** Notes that the broker is being asked for the queue's backlog. */
  public synchronized void asking(String broker, String queue) {
    Credit credit = queuesOf(broker).get(queue);
    if (credit != null) {
      credit.inTransit += (double) credit.sentSinceAsked;
      credit.sentSinceAsked = 0;
      credit.isWatched = false;
    }
  }

  /**
   * Takes the answer, and wakes what may go now. Messages that are still on their way count as part
   * of the backlog there, so that a slow link does not collect them either.
   *
   * @param waiting -1 if that broker cannot say how busy its workers are
   * @param arrivals the queue's count of all that it has received; -1 if that is not known
   */
  public void answered(String broker, String queue, long waiting, long arrivals) {
    List<Runnable> wakes = new ArrayList<>();
    synchronized (this) {
      Credit credit = queuesOf(broker).get(queue);
      if (credit == null) {
        return;
      }
      // One count of arrivals does not yet tell an empty queue from messages still on their way.
      boolean isFirstCount = credit.arrivals < 0 && arrivals >= 0;
      credit.inTransit =
          credit.arrivals < 0 || arrivals < credit.arrivals
              ? 0
              : Math.max(
                  0, STILL_IN_TRANSIT * (credit.inTransit - (double) (arrivals - credit.arrivals)));
      credit.arrivals = arrivals;
      credit.isUnknown = waiting < 0;
      long backlog = Math.max(0, waiting) + Math.round(credit.inTransit);
      if (backlog == 0 && !isFirstCount && !credit.wakes.isEmpty()) {
        credit.window = Math.min(LARGEST_WINDOW, 2 * credit.window);
      } else if (backlog > credit.window / 2) {
        credit.window = Math.max(SMALLEST_WINDOW, 3 * credit.window / 4);
      }
      credit.left = credit.window - backlog - credit.sentSinceAsked;
      if (credit.left > 0 || credit.isUnknown) {
        wakes.addAll(credit.wakes);
        credit.wakes.clear();
      }
    }
    wakes.forEach(Runnable::run);
  }

  private Map<String, Credit> queuesOf(String broker) {
    return brokers.getOrDefault(broker, Collections.emptyMap());
  }

  private @Nullable Credit creditOf(String broker, String queue) {
    Map<String, Credit> queues = brokers.get(broker);
    if (queues == null || (queues.size() >= MOST_QUEUES && !queues.containsKey(queue))) {
      return null;
    }
    Credit credit = queues.computeIfAbsent(queue, unused -> new Credit());
    credit.isInUse = true;
    return credit;
  }
}
