package sluice.enforcement.drop;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.BacklogSize;
import sluice.policy.model.Policy;

/** One look along a line, from its head, and the drops that follow from it. */
public final class Survey<T extends Waiting> {
  /**
   * A burst that a consumer clears in this time is no backlog, and loses nothing to {@code replace}
   * or {@code max-backlog}.
   */
  private static final long GRACE_NANOS = MILLISECONDS.toNanos(100);

  private static final int SHALLOW = 64;
  private static final int DEEP = 10_000;

  /** The rules of the line. */
  public interface Judge {
    Ruling ruleOn(Waiting message);

    /** Whether any message here could be dropped now. */
    boolean mayDrop();

    /** Whether all have the same rules. */
    boolean isUniform();

    /**
     * Hears the outcome.
     *
     * @param left how many messages stay
     * @param dueNanos in how long another look could drop one; {@link Long#MAX_VALUE} if only an
     *     arrival can change that
     */
    void surveyed(int dropped, long left, boolean anyInFlight, long dueNanos);
  }

  private final Judge judge;
  private final boolean inOrder;
  private final long graceNanos;
  private final List<Seen<T>> seen = new ArrayList<>();
  private int youngOnes;
  private boolean sparesSome;
  private long dueNanos = Long.MAX_VALUE;

  /**
   * Begins it.
   *
   * @param inOrder whether the line is in the order of arrival
   * @param attended whether it has a consumer
   */
  public Survey(Judge judge, boolean inOrder, boolean attended) {
    this.judge = judge;
    this.inOrder = inOrder;
    this.graceNanos = attended ? GRACE_NANOS : 0;
  }

  public boolean wantsMore() {
    return seen.size() < DEEP
        && judge.mayDrop()
        && !(youngOnes >= SHALLOW && inOrder && judge.isUniform());
  }

  public void add(T message) {
    Ruling ruling = judge.ruleOn(message);
    seen.add(new Seen<>(message, ruling));
    sparesSome |= ruling.isSpared();
    boolean needsTheRest =
        ruling.replaceFrom != null
            || (ruling.maxBacklogFrom != null && limitOf(ruling.maxBacklogFrom).inBytes);
    youngOnes += needsTheRest || ruling.isSpared() || ruling.nanosLeft() <= 0 ? 0 : 1;
  }

  /**
   * In the order of the line. Takes how many wait behind those seen, and whether a consumer could
   * still give one back.
   */
  public List<Drop<T>> finish(long unseen, boolean anyInFlight) {
    replace();
    expire();
    trim(judge.isUniform() && (inOrder || !sparesSome) ? Math.max(0, unseen) : 0);
    List<Drop<T>> drops = new ArrayList<>();
    for (Seen<T> each : seen) {
      if (each.drop != null) {
        drops.add(each.drop);
      } else if (each.inherited != null) {
        each.inherited.leavePlaceTo(each.message);
      }
    }
    judge.surveyed(
        drops.size(),
        seen.size() - drops.size() + Math.max(0, unseen),
        anyInFlight,
        unseen > 0 && !drops.isEmpty() ? 0 : dueNanos);
    return drops;
  }

  /** A message never moves past a kept one of its key. */
  private void replace() {
    Map<Object, Seen<T>> latest = new HashMap<>();
    for (Seen<T> newer : seen) {
      Object key = keyOf(newer);
      Seen<T> older = key == null ? null : latest.put(key, newer);
      Policy rule = older == null ? null : older.ruling.replaceFrom;
      if (older != null
          && rule != null
          && !older.message.isPinned()
          && !newer.message.isPinned()
          && older.message.stamp() < newer.message.stamp()
          && isRipe(older)) {
        older.drop(Drop.Cause.REPLACE, rule);
        if (older.message.standing().equals(newer.message.standing())) {
          newer.inherited = older.inherited != null ? older.inherited : older.drop;
        }
      }
    }
  }

  private @Nullable Object keyOf(Seen<T> each) {
    Policy rule = each.ruling.rules.replaceFrom;
    if (rule == null) {
      return null;
    }
    String property = requireNonNull(rule.replace).property;
    Object value = property == null ? each.message.publisher() : each.message.field(property);
    return value == null
        ? null
        : Arrays.asList(
            each.message.address(),
            property,
            value instanceof byte[] ? Arrays.toString((byte[]) value) : value.toString());
  }

  private void expire() {
    for (Seen<T> each : seen) {
      long left = each.drop == null ? each.ruling.nanosLeft() : Long.MAX_VALUE;
      if (left <= 0) {
        each.drop(Drop.Cause.MAX_DELAY, requireNonNull(each.ruling.maxDelayFrom));
      } else {
        dueNanos = Math.min(dueNanos, left);
      }
    }
  }

  /** Each policy's limit counts the messages that it rules. */
  private void trim(long unseen) {
    Map<Policy, List<Seen<T>>> ruled = new HashMap<>();
    for (Seen<T> each : seen) {
      if (each.drop == null && each.ruling.maxBacklogFrom != null) {
        ruled.computeIfAbsent(each.ruling.maxBacklogFrom, rule -> new ArrayList<>()).add(each);
      }
    }
    ruled.forEach((rule, messages) -> trim(rule, messages, unseen));
  }

  /**
   * The newest always stays. A provider's count of the unseen can be off, so it costs at most half
   * of the seen.
   */
  private void trim(Policy rule, List<Seen<T>> messages, long unseen) {
    BacklogSize limit = limitOf(rule);
    ToLongFunction<Seen<T>> size = each -> limit.inBytes ? each.message.wireBytes() : 1;
    long seenSize = messages.stream().mapToLong(size).sum();
    long excess = seenSize + seenSize / messages.size() * unseen - limit.amount;
    int most = unseen > 0 ? (messages.size() + 1) / 2 : messages.size() - 1;
    messages.sort(
        Comparator.<Seen<T>>comparingLong(
                each -> each.ruling.cameUnseen ? Long.MIN_VALUE : -each.ruling.waitedNanos)
            .thenComparingLong(each -> each.message.stamp()));
    for (Seen<T> oldest : messages.subList(0, most)) {
      if (excess <= 0) {
        return;
      }
      excess -= size.applyAsLong(oldest);
      if (isRipe(oldest)) {
        oldest.drop(Drop.Cause.MAX_BACKLOG, rule);
      }
    }
  }

  /** If it is not, the next look is due when it will be. */
  private boolean isRipe(Seen<T> each) {
    long left = Math.max(graceNanos - each.ruling.waitedNanos, each.ruling.reprieveNanos);
    dueNanos = left > 0 ? Math.min(dueNanos, left) : dueNanos;
    return left <= 0;
  }

  private static BacklogSize limitOf(Policy rule) {
    return requireNonNull(rule.maxBacklog);
  }

  private static final class Seen<T extends Waiting> {
    final T message;
    final Ruling ruling;
    @Nullable Drop<T> drop;

    /** The drop whose place it takes. */
    @Nullable Drop<T> inherited;

    Seen(T message, Ruling ruling) {
      this.message = message;
      this.ruling = ruling;
    }

    void drop(Drop.Cause cause, Policy rule) {
      drop = new Drop<>(message, cause, rule, ruling.rules);
    }
  }
}
