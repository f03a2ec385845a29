package sluice.agent.runtime;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.Mode;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.ReportSettings;
import sluice.policy.parser.OverrideRequest;

/**
 * The pauses and overrides in force. It applies each version of the policy file together with them,
 * and ends each when its time is up. They are kept in memory only.
 */
final class Overrides {
  private static final int MOST_AT_ONCE = 100;
  private static final long RETRY_MILLIS = 1000;
  private static final PolicySnapshot NO_POLICIES =
      PolicySnapshot.OFF.in(Mode.ENFORCE, ReportSettings.NONE, null);

  /** Runs an action once, after that many milliseconds. */
  interface Timer {
    Future<?> after(long millis, Runnable action);
  }

  private final AgentLog log;
  private final Timer timer;
  private final Function<PolicySnapshot, List<String>> caveats;

  /** Oldest first. */
  private final List<Entry> entries = new ArrayList<>();

  private @Nullable PolicySnapshot file;
  private Consumer<PolicySnapshot> enforce = snapshot -> {};
  private int started;

  /**
   * Starts with none, and with no file.
   *
   * @param caveats gives what the operator should know about a snapshot that holds one new policy
   */
  Overrides(AgentLog log, Timer timer, Function<PolicySnapshot, List<String>> caveats) {
    this.log = log;
    this.timer = timer;
    this.caveats = caveats;
  }

  /** Applies a new version of the file, and later changes too, by that means. */
  synchronized void apply(PolicySnapshot next, Consumer<PolicySnapshot> means) {
    file = next;
    enforce = means;
    change(entry -> next.mode == Mode.OFF, ", since the file says 'mode: off'");
  }

  /** Applies changes by that means until the next file comes, so that each still ends in time. */
  synchronized void applyBy(Consumer<PolicySnapshot> means) {
    enforce = means;
  }

  /** Ends all, and applies nothing until the next file. */
  synchronized void detach() {
    file = null;
    change(entry -> true, ", since Sluice is detached");
  }

  /**
   * Carries out the request, logs it, and returns the answer.
   *
   * @param origin how the request came, for the log
   * @throws IllegalStateException if it cannot be carried out now
   */
  synchronized String handle(OverrideRequest request, String origin) {
    if (request.action == OverrideRequest.Action.RESUME) {
      return resume(request, origin);
    }
    refuseIf(
        file == null,
        "no policy file is in force; mend it, or attach one that says 'mode: observe'");
    refuseIf(
        requireNonNull(file).mode == Mode.OFF,
        "the policy file says 'mode: off'; write 'mode: observe' first");
    refuseIf(
        request.action == OverrideRequest.Action.PAUSE
            && !log.health.sides().contains(JvmRole.BROKER),
        "only a broker can pause, and this JVM runs none");
    refuseIf(
        entries.stream().filter(entry -> !request.ends(entry.request)).count() >= MOST_AT_ONCE,
        MOST_AT_ONCE + " pauses and overrides are in force; resume some first");

    Entry fresh = new Entry(request, request.toPolicy(++started));
    List<String> remarks =
        caveats.apply(NO_POLICIES.overriddenBy(Collections.singletonList(fresh.policy)));
    fresh.ending = timer.after(NANOSECONDS.toMillis(request.durationNanos), () -> expire(fresh));
    entries.add(fresh);
    change(entry -> entry != fresh && request.ends(entry.request), ", since a new one replaces it");

    String answer = request + " is in force until " + NumberFormats.time(fresh.untilMillis);
    log.health.mark(request.action.toString(), answer);
    log.warn(answer + ", " + origin);
    return remarks.stream()
        .map(remark -> "; " + remark)
        .collect(Collectors.joining("", answer, ""));
  }

  private String resume(OverrideRequest request, String origin) {
    List<Entry> ended =
        entries.stream().filter(entry -> request.ends(entry.request)).collect(Collectors.toList());
    if (!ended.isEmpty()) {
      change(ended::contains, ", " + origin);
    }
    return (ended.isEmpty()
            ? "nothing to end" + (request.destination.isEmpty() ? "" : " at " + request.place())
            : "ended " + inWords(ended))
        + (entries.isEmpty() ? "" : "; still in force: " + inWords(entries));
  }

  private synchronized void expire(Entry due) {
    try {
      if (entries.contains(due)) {
        change(due::equals, ", since its time is up");
      }
    } catch (RuntimeException | Error fault) {
      due.ending = timer.after(RETRY_MILLIS, () -> expire(due));
      log.fault("ending a pause or an override", fault);
    }
  }

  /** Applies the file without some entries. Only if that succeeds have they ended. */
  private void change(Predicate<Entry> ends, String reason) {
    List<Entry> ended = entries.stream().filter(ends).collect(Collectors.toList());

    if (file != null) {
      enforce.accept(
          file.overriddenBy(
              entries.stream()
                  .filter(ends.negate())
                  .map(entry -> entry.policy)
                  .collect(Collectors.toList())));
    }
    entries.removeAll(ended);
    log.health.showOverrides(entries.stream().map(Entry::row).collect(Collectors.toList()));
    for (Entry entry : ended) {
      requireNonNull(entry.ending).cancel(false);
      log.health.mark("resume", entry.request + " has ended");
      log.say(entry.request + " has ended" + reason);
    }
  }

  private static String inWords(List<Entry> some) {
    return some.stream().map(entry -> entry.request.toString()).collect(Collectors.joining(", "));
  }

  private static void refuseIf(boolean holds, String reason) {
    if (holds) {
      throw new IllegalStateException(reason + " -- nothing was changed");
    }
  }

  private static final class Entry {
    final OverrideRequest request;
    final Policy policy;

    /** Only shown. The timer runs on a clock that does not jump. */
    final long untilMillis;

    @Nullable Future<?> ending;

    Entry(OverrideRequest request, Policy policy) {
      this.request = request;
      this.policy = policy;
      untilMillis = System.currentTimeMillis() + NANOSECONDS.toMillis(request.durationNanos);
    }

    Row row() {
      return new Row(RowKind.OVERRIDE)
          .put("type", request.action)
          .put("name", request.destination)
          .put("text", request)
          .put("until", untilMillis);
    }
  }
}
