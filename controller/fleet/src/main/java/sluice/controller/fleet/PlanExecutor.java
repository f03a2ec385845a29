package sluice.controller.fleet;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.RejectedExecutionException;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.controller.loop.Adjustment;
import sluice.controller.plan.Plan;
import sluice.policy.model.FleetAction;
import sluice.policy.model.FleetPermissions;
import sluice.policy.model.Mode;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.host.Printable;

/**
 * Carries out a fleet's plans where the policy file allows it, and reports the outcome of each. Any
 * thread may call. Its lock is never held during a call to a provider.
 */
public final class PlanExecutor {
  private static final int KEPT = 50;

  /**
   * The cool-down is so many times longer after a failure, since a failed attempt holds traffic up
   * for nothing.
   */
  private static final int COOL_DOWNS_AFTER_FAILURE = 10;

  /** What must be done for a plan. It may block. */
  interface Work {
    void run() throws Exception;
  }

  /** A plan and where it stands. */
  public static final class Entry {
    public final Plan plan;

    /** {@code recommended}, {@code running}, {@code done} or {@code failed}. */
    public final String state;

    /** Why it is only recommended, or has failed. */
    public final String remark;

    Entry(Plan plan, String state, String remark) {
      this.plan = plan;
      this.state = state;
      this.remark = remark;
    }
  }

  private final LongSupplier clock;
  private final Executor threads;
  private final Consumer<Adjustment> listener;
  private final Map<String, Long> endedNanos = new HashMap<>();
  private final Set<String> failed = new HashSet<>();
  private final Map<String, Entry> running = new LinkedHashMap<>();
  private final Deque<Entry> ended = new ArrayDeque<>();
  private final Map<List<Object>, Entry> recommended = new LinkedHashMap<>();
  private final Map<List<Object>, Long> recommendedNanos = new HashMap<>();
  private boolean splitLately;
  private long splitNanos;

  PlanExecutor(LongSupplier clock, Executor threads, Consumer<Adjustment> listener) {
    this.clock = clock;
    this.threads = threads;
    this.listener = listener;
  }

  /** Begins a period. A recommendation lasts only while it is repeated in each period. */
  synchronized void beginPeriod(FleetPermissions permissions) {
    long now = clock.getAsLong();
    recommended.clear();
    recommendedNanos.values().removeIf(then -> now - then >= permissions.coolDownNanos);
    endedNanos
        .entrySet()
        .removeIf(
            then ->
                now - then.getValue()
                    >= permissions.coolDownNanos
                        * (failed.contains(then.getKey()) ? COOL_DOWNS_AFTER_FAILURE : 1));
    failed.retainAll(endedNanos.keySet());
    splitLately &= now - splitNanos < permissions.coolDownNanos;
  }

  /** Whether the load has yet to settle after a split. */
  synchronized boolean hasSplitLately() {
    return splitLately
        || running.values().stream().anyMatch(entry -> entry.plan.action == FleetAction.SPLIT);
  }

  synchronized boolean isBusyWith(String subject) {
    return running.containsKey(subject);
  }

  synchronized boolean isCoolingDown(String subject) {
    return endedNanos.containsKey(subject);
  }

  /** Why the plan is only recommended; null if it may run. */
  synchronized @Nullable String objection(
      Plan plan, PolicySnapshot file, FleetPermissions permissions) {
    return plan.obstacle != null
        ? plan.obstacle
        : !permissions.actions.contains(plan.action)
            ? "fleet.act does not list " + plan.action.key
            : file.mode != Mode.ENFORCE
                ? "the file is only observed"
                : isCoolingDown(plan.subject) ? "its cool-down has not ended" : null;
  }

  synchronized void recommend(Plan plan, String objection) {
    List<Object> key = Arrays.asList(plan.action, plan.subject);
    Entry entry = new Entry(plan, "recommended", objection);
    if (recommended.size() < KEPT
        && recommended.put(key, entry) == null
        && recommendedNanos.put(key, clock.getAsLong()) == null) {
      say(entry);
    }
  }

  /**
   * Starts a plan on another thread. Returns false if its client or bridge already has one running,
   * or the agent is leaving the fleet.
   */
  boolean start(Plan plan, Work work) {
    synchronized (this) {
      if (running.putIfAbsent(plan.subject, new Entry(plan, "running", "")) != null) {
        return false;
      }
    }
    try {
      threads.execute(() -> end(attempt(plan, work)));
      return true;
    } catch (RejectedExecutionException stopping) {
      end(new Entry(plan, "failed", "Sluice is leaving the fleet"));
      return false;
    }
  }

  /** What runs, what is recommended, and the latest that have ended. */
  synchronized List<Entry> entries() {
    return Stream.of(running.values(), recommended.values(), ended)
        .flatMap(all -> all.stream().limit(KEPT))
        .collect(Collectors.toList());
  }

  private static Entry attempt(Plan plan, Work work) {
    try {
      work.run();
      return new Entry(plan, "done", "");
    } catch (Exception | LinkageError failure) {
      return new Entry(
          plan,
          "failed",
          failure instanceof IOException && failure.getMessage() != null
              ? failure.getMessage()
              : failure.toString());
    }
  }

  private synchronized void end(Entry entry) {
    long now = clock.getAsLong();
    running.remove(entry.plan.subject);
    endedNanos.put(entry.plan.subject, now);
    if (entry.state.equals("failed")) {
      failed.add(entry.plan.subject);
    }
    if (entry.plan.action == FleetAction.SPLIT) {
      splitLately = true;
      splitNanos = now;
    }
    ended.addFirst(entry);
    if (ended.size() > KEPT) {
      ended.removeLast();
    }
    say(entry);
  }

  private void say(Entry entry) {
    Plan plan = entry.plan;
    listener.accept(
        new Adjustment(
                Adjustment.Type.PLAN,
                plan.subject,
                Double.isFinite(plan.after) ? plan.after : 0,
                entry.state
                    + ": "
                    + plan.action.key
                    + " "
                    + Printable.quoted(plan.subject)
                    + " "
                    + plan.goal()
                    + (entry.remark.isEmpty() ? "" : " (" + entry.remark + ")"))
            .from(plan.measure.key + "-before", plan.before)
            .from(plan.measure.key + "-after", plan.after));
  }
}
