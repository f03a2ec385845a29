package sluice.enforcement.workqueue;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import sluice.policy.model.BreakerRule;
import sluice.spi.host.Printable;

/**
 * Stops dispatch while deliveries keep failing, except for one probe each period, and says which
 * failures belong to an outage rather than to their message. Guarded by its scheduler.
 */
final class CircuitBreaker extends Constraint {
  /** Fewer different messages may simply be bad ones. */
  private static final int SEVERAL = 3;

  private static final int SLOTS = 10;
  private static final int REMEMBERED_FAILURES = 1024;

  final BreakerRule rule;

  /** The messages that failed while it was open. They are probes only if no other is left. */
  final Set<ScheduledMessage> setAside = new LinkedHashSet<>();

  private final String policy;

  // The outcomes of the last period, in slots of a tenth of it.
  private final long[] successes = new long[SLOTS];
  private final long[] failures = new long[SLOTS];
  private long slot;

  /** The messages that failed lately, by id, the latest last. */
  private final Map<Object, FailedMessage> failed = new LinkedHashMap<>();

  private long successesEver;
  private long failuresEver;
  private boolean open;
  private long openedNanos;
  private long nextProbeNanos;
  private long lackedProbeNanos;

  CircuitBreaker(BreakerRule rule, String policy) {
    this.rule = rule;
    this.policy = policy;
  }

  boolean isOpen() {
    return open;
  }

  /** True at most once a period, while a probe is overdue and no message waits to be that. */
  boolean lacksProbe(long nowNanos) {
    boolean lacks =
        open
            && parked.isEmpty()
            && nowNanos - nextProbeNanos >= 0
            && nowNanos - lackedProbeNanos >= rule.probeNanos;
    lackedProbeNanos = lacks ? nowNanos : lackedProbeNanos;
    return lacks;
  }

  long successesEver() {
    return successesEver;
  }

  @Override
  long nanosUntilOpen(ScheduledMessage message, long nowNanos) {
    return open ? Math.max(0, Math.min(nextProbeNanos - nowNanos, RECHECK_NANOS)) : 0;
  }

  @Override
  void dispatched(long nowNanos) {
    nextProbeNanos = nowNanos + rule.probeNanos;
  }

  @Override
  String reason() {
    return "the breaker of policy " + Printable.quoted(policy) + ", since deliveries keep failing";
  }

  /**
   * Notes a success. It ends an outage unless it may date from before that.
   *
   * @return whether the breaker has closed
   */
  boolean succeeded(Object id, long sentNanos, long nowNanos) {
    boolean hadFailed = !failed.isEmpty() && failed.remove(id) != null;
    boolean closes = open && (hadFailed || sentNanos - openedNanos >= 0);
    if (closes) {
      open = false;
      Arrays.fill(successes, 0);
      Arrays.fill(failures, 0);
      openedNanos = nowNanos;
      failed.values().forEach(message -> message.counts = false);
    }
    successesEver++;
    successes[slotAt(nowNanos)]++;
    return closes;
  }

  /**
   * Notes a failure, and returns whether it is put down to an outage. That is so while the breaker
   * is open. A message's last attempt is also spared if nothing has succeeded since it began to
   * fail: once, and again whenever other messages have failed in between.
   *
   * @param successesBefore {@link #successesEver} at the dispatch
   */
  boolean failed(Object id, long successesBefore, boolean isLast, long nowNanos) {
    FailedMessage message = failed.remove(id);
    message = message != null ? message : new FailedMessage(successesBefore);
    boolean othersFailed = failuresEver > message.failuresAtItsLast;
    message.counts = true;
    message.lastNanos = nowNanos;
    message.successesAtItsLast = successesEver;
    message.failuresAtItsLast = ++failuresEver;
    message.othersFailed |= othersFailed;
    failed.put(id, message);
    if (failed.size() > REMEMBERED_FAILURES) {
      failed.remove(failed.keySet().iterator().next());
    }
    failures[slotAt(nowNanos)]++;
    if (!open && shouldOpen(nowNanos)) {
      open = true;
      openedNanos = nowNanos;
      lackedProbeNanos = nowNanos;
      nextProbeNanos = nowNanos + rule.probeNanos;
    }
    if (open || !isLast) {
      return open;
    }
    boolean spared =
        message.successesAtItsFirst == successesEver
            && (!message.wasSpared || message.othersFailed);
    message.wasSpared = true;
    message.othersFailed = false;
    return spared;
  }

  private boolean shouldOpen(long nowNanos) {
    long bad = Arrays.stream(failures).sum();
    long good = Arrays.stream(successes).sum();
    // Slow consumers fail few messages in one period. With no success at all, earlier ones count.
    return bad >= rule.failures * (double) (bad + good)
        && failed.values().stream()
                .filter(message -> message.counts)
                .filter(
                    message ->
                        nowNanos - message.lastNanos < rule.overNanos
                            || message.successesAtItsLast == successesEver)
                .limit(SEVERAL)
                .count()
            == SEVERAL;
  }

  private int slotAt(long nowNanos) {
    long now = Math.floorDiv(nowNanos, Math.max(1, rule.overNanos / SLOTS));
    long passed = now < slot ? SLOTS : Math.min(SLOTS, now - slot);
    for (long i = 0; i < passed; i++) {
      successes[indexOf(now - i)] = 0;
      failures[indexOf(now - i)] = 0;
    }
    slot = now;
    return indexOf(now);
  }

  private static int indexOf(long slot) {
    return (int) Math.floorMod(slot, (long) SLOTS);
  }

  private static final class FailedMessage {
    final long successesAtItsFirst;
    long successesAtItsLast;
    long failuresAtItsLast = Long.MAX_VALUE;
    long lastNanos;

    /** False if it has not failed since the breaker last closed. */
    boolean counts;

    boolean wasSpared;

    /** Whether another message has failed since its last attempt was spared. */
    boolean othersFailed;

    FailedMessage(long successesAtItsFirst) {
      this.successesAtItsFirst = successesAtItsFirst;
    }
  }
}
