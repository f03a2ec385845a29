package sluice.enforcement.drop;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import sluice.policy.model.Policy;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropScan;
import sluice.spi.drop.UnscannedMessages;
import sluice.spi.drop.WaitingMessage;

/** Scans a queue from its head and selects the messages that its drop rules remove. */
public final class PolicyDropScan<T extends WaitingMessage> implements DropScan<T> {
  /**
   * A burst that a consumer clears in this time is no backlog, and loses nothing to {@code replace}
   * or {@code max-backlog}.
   */
  private static final long GRACE_NANOS = MILLISECONDS.toNanos(100);

  private static final long RETRY_NANOS = MILLISECONDS.toNanos(250);
  private static final int SHALLOW = 64;
  private static final int DEEP = 10_000;

  /** Gives a scan the drop rules and state of its queue, and receives the outcome. */
  public interface Context {
    ApplicableDropRules rulesFor(WaitingMessage message);

    /** Whether any message here could be dropped now. */
    boolean mayDrop();

    /** Whether all its messages have the same rules. */
    boolean isUniform();

    /** One bit for each importance that its messages can have. */
    int importances();

    /** Whether it is known that the rule counts no message of that importance. */
    boolean isAbsent(Policy rule, int importance);

    /**
     * Records one bit for each importance of which the rule counts no message in the whole queue.
     */
    void noteAbsent(Policy rule, int importances);

    /**
     * The most messages that the rule could spare.
     *
     * @param any any one of the queue's messages
     */
    long mostSparedBy(Policy rule, WaitingMessage any, long waiting);

    /** Whether a newer message with that key of {@code replace} has gone ahead of it. */
    boolean isOvertaken(Object key, WaitingMessage message, ApplicableDropRules applicable);

    /** Whether the broker's expiry path has room for it. */
    boolean canExpire(WaitingMessage message);

    /**
     * Receives the outcome of the scan.
     *
     * @param left how many messages stay
     * @param sawAll whether it looked at every message that waits
     * @param dueNanos in how long another scan could drop one; {@link Long#MAX_VALUE} if only an
     *     arrival can change that
     */
    void scanned(int dropped, long left, boolean sawAll, boolean anyInFlight, long dueNanos);
  }

  private final Context context;
  private final boolean inOrder;
  private final long graceNanos;
  private final List<DropCandidate<T>> seen = new ArrayList<>();
  private int youngOnes;

  /** Whether the unscanned messages may hold more to drop, so that the next scan is due at once. */
  private boolean dropsMoreAtOnce;

  private long dueNanos = Long.MAX_VALUE;

  /**
   * Starts a scan.
   *
   * @param inOrder whether the queue is in the order of arrival
   * @param attended whether it has a consumer
   */
  public PolicyDropScan(Context context, boolean inOrder, boolean attended) {
    this.context = context;
    this.inOrder = inOrder;
    this.graceNanos = attended ? GRACE_NANOS : 0;
  }

  @Override
  public boolean wantsMore() {
    return seen.size() < DEEP
        && context.mayDrop()
        && !(youngOnes >= SHALLOW && inOrder && context.isUniform());
  }

  @Override
  public void add(T message) {
    ApplicableDropRules applicable = context.rulesFor(message);
    seen.add(new DropCandidate<>(message, applicable, seen.size()));

    boolean needsTheRest =
        applicable.replaceFrom != null
            || (applicable.maxBacklogFrom != null
                && requireNonNull(applicable.maxBacklogFrom.maxBacklog).inBytes);
    youngOnes += needsTheRest || applicable.isSpared() || applicable.nanosLeft() <= 0 ? 0 : 1;
  }

  @Override
  public List<Drop<T>> finish(long unseen, boolean anyInFlight, UnscannedMessages<T> rest) {
    long behind = Math.max(0, unseen);
    replace();
    expire();
    dropsMoreAtOnce = seen.stream().anyMatch(each -> each.drop != null);
    List<DropCandidate<T>> all = new ArrayList<>(seen);
    all.addAll(trim(behind, rest));
    List<Drop<T>> drops = new ArrayList<>();
    for (DropCandidate<T> each : all) {
      if (each.drop != null) {
        drops.add(each.drop);
      } else if (each.inherited != null) {
        each.inherited.leavePlaceTo(each.message);
      }
    }
    context.scanned(
        drops.size(),
        Math.max(0, seen.size() + behind - drops.size()),
        behind == 0,
        anyInFlight,
        behind > 0 && dropsMoreAtOnce && !drops.isEmpty() ? 0 : dueNanos);
    return drops;
  }

  /**
   * Applies {@code replace} to each key's messages in the order in which they were sent, whatever
   * the queue's order.
   */
  private void replace() {
    Map<Object, List<DropCandidate<T>>> byKey = new HashMap<>();
    for (DropCandidate<T> each : seen) {
      Object key =
          LatestDeliveredValues.keyOf(
              each.applicable, each.message.address(), each.message, each.message::producerKey);
      boolean dropped =
          key != null
              && context.isOvertaken(key, each.message, each.applicable)
              && each.tryDrop(
                  Drop.Cause.REPLACE, requireNonNull(each.applicable.replaceFrom), context);
      if (key != null && !dropped) {
        byKey.computeIfAbsent(key, unused -> new ArrayList<>(2)).add(each);
      }
    }
    for (List<DropCandidate<T>> values : byKey.values()) {
      values.sort(Comparator.comparingLong(each -> each.message.stamp()));
      DropCandidate<T> newest = values.get(0);
      for (DropCandidate<T> next : values.subList(1, values.size())) {
        if (cameBefore(next, newest)) {
          replace(next, newest);
        } else {
          replace(newest, next);
          newest = next;
        }
      }
    }
  }

  /** Whether a message joined the queue before one that was sent earlier, but committed late. */
  private boolean cameBefore(DropCandidate<T> sentLater, DropCandidate<T> sentEarlier) {
    return sentLater.message.standing().equals(sentEarlier.message.standing())
        ? sentLater.position < sentEarlier.position
        : !sentLater.applicable.cameUnseen
            && !sentEarlier.applicable.cameUnseen
            && LatestDeliveredValues.arrivedAfter(
                sentEarlier.applicable.waitedNanos, sentLater.applicable.waitedNanos);
  }

  /**
   * Drops the older message if it may be replaced. A message never moves past a kept one of its
   * key.
   */
  private void replace(DropCandidate<T> older, DropCandidate<T> newer) {
    Policy rule = older.applicable.replaceFrom;
    boolean keepsOrder = older.message.standing().equals(newer.message.standing());
    // Where queue order and send order disagree, the consumer gets both messages, in queue order.
    if (rule != null
        && !older.message.isPinned()
        && !newer.message.isPinned()
        && (!keepsOrder || older.message.stamp() < newer.message.stamp())
        && isPastGrace(older)
        && older.tryDrop(Drop.Cause.REPLACE, rule, context)
        && keepsOrder) {
      newer.inherited = older.inherited != null ? older.inherited : older.drop;
    }
  }

  private void expire() {
    for (DropCandidate<T> each : seen) {
      long left = each.drop == null ? each.applicable.nanosLeft() : Long.MAX_VALUE;
      if (left <= 0) {
        each.tryDrop(Drop.Cause.MAX_DELAY, requireNonNull(each.applicable.maxDelayFrom), context);
      } else {
        dueNanos = Math.min(dueNanos, left);
      }
    }
  }

  /**
   * Applies {@code max-backlog}; each policy's limit counts only the messages under that policy.
   * Returns the drops among the unscanned messages.
   */
  private List<DropCandidate<T>> trim(long unseen, UnscannedMessages<T> rest) {
    Map<Policy, List<DropCandidate<T>>> ruled = new HashMap<>();
    for (DropCandidate<T> each : seen) {
      if (each.drop == null && each.applicable.maxBacklogFrom != null) {
        ruled.computeIfAbsent(each.applicable.maxBacklogFrom, rule -> new ArrayList<>()).add(each);
      }
    }
    Set<Long> stamps = new HashSet<>();
    if (unseen > 0 && !ruled.isEmpty()) {
      seen.forEach(each -> stamps.add(each.message.stamp()));
    }
    List<DropCandidate<T>> found = new ArrayList<>();
    ruled.forEach(
        (rule, messages) -> {
          BacklogTrim<T> trim =
              new BacklogTrim<>(rule, messages, context, graceNanos, this::isPastGrace);
          found.addAll(trim.run(ruledAmong(unseen, rule), unseen > 0, rest, stamps));
          // With a selector, the unseen were not counted.
          dropsMoreAtOnce |= trim.hasMoreToDrop() || !context.isUniform();
          dueNanos = trim.isUnfinished() ? Math.min(dueNanos, RETRY_NANOS) : dueNanos;
        });
    return found;
  }

  /** How many of the unseen certainly count for the rule. Sorting can put spared ones there. */
  private long ruledAmong(long unseen, Policy rule) {
    if (unseen == 0 || !context.isUniform()) {
      return 0;
    }
    if (inOrder) {
      return unseen;
    }
    long sparedInView =
        seen.stream().filter(each -> each.applicable.maxBacklogFrom == null).count();
    long spared = context.mostSparedBy(rule, seen.get(0).message, seen.size() + unseen);
    return Math.max(0, unseen - Math.max(0, spared - sparedInView));
  }

  /**
   * Whether the message's grace period and any reprieve are over. If not, the next scan is due when
   * they will be.
   */
  private boolean isPastGrace(DropCandidate<T> each) {
    long left = Math.max(graceNanos - each.applicable.waitedNanos, each.applicable.reprieveNanos);
    dueNanos = left > 0 ? Math.min(dueNanos, left) : dueNanos;
    return left <= 0;
  }
}
