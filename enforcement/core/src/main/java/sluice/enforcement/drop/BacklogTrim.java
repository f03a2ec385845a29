package sluice.enforcement.drop;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import sluice.policy.model.BacklogSize;
import sluice.policy.model.Policy;
import sluice.spi.drop.Drop;
import sluice.spi.drop.UnscannedMessages;
import sluice.spi.drop.WaitingMessage;

/**
 * Selects what one {@code max-backlog} rule drops in one scan: the least important first, and among
 * equals the oldest. It moves on to a higher importance only when no message of a lower one is
 * left, so it searches behind the messages at the head, where sorting puts the least important.
 */
final class BacklogTrim<T extends WaitingMessage> {
  private final Policy rule;
  private final BacklogSize limit;
  private final PolicyDropScan.Context context;
  private final Predicate<DropCandidate<T>> isDroppable;
  private final List<DropCandidate<T>> seen;
  private final List<DropCandidate<T>> found = new ArrayList<>();

  /**
   * The highest importance among the messages that have waited out the time allowed for a burst.
   * Less important ones wait behind those, so they are a backlog however new they are.
   */
  private final int highestPastGrace;

  private boolean countsUnseen;
  private long excess;

  /** How many more this scan may drop. */
  private int allowance;

  private boolean keptOne;
  private boolean unfinished;

  /**
   * Prepares the trim for one rule.
   *
   * @param seen the messages at the head that the rule counts
   * @param isDroppable whether a message may be dropped yet
   */
  BacklogTrim(
      Policy rule,
      List<DropCandidate<T>> seen,
      PolicyDropScan.Context context,
      long graceNanos,
      Predicate<DropCandidate<T>> isDroppable) {
    this.highestPastGrace =
        seen.stream()
            .filter(each -> each.applicable.waitedNanos >= graceNanos)
            .mapToInt(each -> each.applicable.importance)
            .max()
            .orElse(0);
    this.rule = rule;
    this.limit = requireNonNull(rule.maxBacklog);
    this.seen = seen;
    this.context = context;
    this.isDroppable = isDroppable;
  }

  /**
   * Marks the drops among the messages at the head, and returns those from behind them.
   *
   * @param ruledUnseen how many behind them are known to count for the rule
   * @param seenStamps the stamps of all the messages at the head
   */
  List<DropCandidate<T>> run(
      long ruledUnseen, boolean anyUnseen, UnscannedMessages<T> rest, Set<Long> seenStamps) {
    long seenSize = seen.stream().mapToLong(this::sizeOf).sum();
    int present =
        seen.stream().mapToInt(each -> 1 << each.applicable.importance).reduce(0, (a, b) -> a | b);
    if (!anyUnseen) {
      context.noteAbsent(rule, ~present);
    }
    countsUnseen = ruledUnseen > 0;
    long unseenSize = seenSize / seen.size() * ruledUnseen;
    if (limit.inBytes && countsUnseen && seenSize + unseenSize > limit.amount) {
      // The messages at the head of a sorted queue can be far larger than the others.
      unseenSize = Math.min(unseenSize, Math.max(0, rest.mostBytes() - seenSize));
    }
    excess = seenSize + unseenSize - limit.amount;
    if (excess <= 0) {
      return found;
    }
    // One message always stays. A provider's count of the unseen can be off, so it costs at most
    // half of the seen.
    allowance = countsUnseen ? (seen.size() + 1) / 2 : seen.size() - 1;
    seen.sort(
        Comparator.<DropCandidate<T>>comparingLong(
                each -> each.applicable.cameUnseen ? Long.MIN_VALUE : -each.applicable.waitedNanos)
            .thenComparingLong(each -> each.message.stamp()));
    for (int left = context.importances() | present; left != 0 && mayGoOn(); ) {
      int importance = Integer.numberOfTrailingZeros(left);
      left &= left - 1;
      for (DropCandidate<T> each : seen) {
        if (each.applicable.importance == importance && wantsMore()) {
          select(each, true);
        }
      }
      if (anyUnseen && left != 0 && mayGoOn() && !context.isAbsent(rule, importance)) {
        search(rest, importance, Integer.numberOfTrailingZeros(left), seenStamps);
      }
    }
    return found;
  }

  /** Whether it stopped since some messages were out of reach. */
  boolean isUnfinished() {
    return unfinished;
  }

  /** Whether it stopped only since one scan may drop no more. */
  boolean hasMoreToDrop() {
    return excess > 0 && !keptOne && !unfinished;
  }

  private boolean wantsMore() {
    return excess > 0 && allowance > 0;
  }

  private boolean mayGoOn() {
    return wantsMore() && !keptOne && !unfinished;
  }

  private void search(
      UnscannedMessages<T> rest, int importance, int nextImportance, Set<Long> seenStamps) {
    int before = found.size();
    unfinished =
        !rest.offerTo(
            new UnscannedMessages.Search<T>() {
              private int matches;

              @Override
              public int belowLevel() {
                return nextImportance;
              }

              @Override
              public Object target() {
                return Arrays.asList(rule, importance);
              }

              @Override
              public int matches() {
                return matches;
              }

              @Override
              public boolean wantsMore() {
                return BacklogTrim.this.wantsMore();
              }

              @Override
              public boolean takes(T message) {
                if (seenStamps.contains(message.stamp())) {
                  return false;
                }
                DropCandidate<T> each =
                    new DropCandidate<>(message, context.rulesFor(message), Integer.MAX_VALUE);
                if (each.applicable.maxBacklogFrom != rule
                    || each.applicable.importance > importance) {
                  return false;
                }
                matches++;
                if (!select(each, countsUnseen)) {
                  return false;
                }
                seenStamps.add(message.stamp());
                found.add(each);
                return true;
              }
            });
    // Only if nothing was found, since a drop can still be refused.
    if (mayGoOn()
        && found.size() == before
        && seen.stream().noneMatch(each -> each.applicable.importance == importance)) {
      context.noteAbsent(rule, 1 << importance);
    }
  }

  /**
   * Tries to drop a message. One that cannot be dropped yet still counts as gone, so that no other
   * is dropped in its place.
   */
  private boolean select(DropCandidate<T> each, boolean wasCounted) {
    excess -= wasCounted ? sizeOf(each) : 0;
    allowance--;
    boolean isBacklog =
        each.applicable.importance < highestPastGrace && each.applicable.reprieveNanos <= 0;
    boolean goes =
        (isBacklog || isDroppable.test(each))
            && each.tryDrop(Drop.Cause.MAX_BACKLOG, rule, context);
    keptOne |= !goes;
    return goes;
  }

  private long sizeOf(DropCandidate<T> each) {
    return limit.inBytes ? each.message.wireBytes() : 1;
  }
}
