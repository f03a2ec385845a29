package sluice.agent.runtime;

import static java.util.concurrent.TimeUnit.MINUTES;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import sluice.enforcement.support.IdleSettings;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;

/**
 * Logs each of the {@link IdleSettings} once. One thread calls {@link #step}, a few times a second.
 */
final class IdleSettingsLog {
  private static final long BRISK_NANOS = SECONDS.toNanos(5);
  private static final long SLOW_NANOS = MINUTES.toNanos(1);

  /** Looks are brisk for this long after a load. Then the policies that match nothing are named. */
  private static final long PATIENCE_NANOS = MINUTES.toNanos(10);

  private static final int MOST_NAMED = 10;

  private final IdleSettings settings;
  private final AgentLog log;
  private final Set<String> logged = new HashSet<>();
  private Set<String> foundBefore = Collections.emptySet();
  private Set<Integer> namedAsUnmatched = Collections.emptySet();
  private PolicySnapshot file = PolicySnapshot.OFF;
  private long loadedNanos;
  private long dueNanos;

  IdleSettingsLog(IdleSettings settings, AgentLog log) {
    this.settings = settings;
    this.log = log;
  }

  void step(long nowNanos) {
    PolicySnapshot inForce = log.health.policy();
    if (inForce != file) {
      file = inForce;
      loadedNanos = nowNanos;
      dueNanos = nowNanos + BRISK_NANOS;
      foundBefore = Collections.emptySet();
    }
    if (file == PolicySnapshot.OFF || nowNanos - dueNanos < 0) {
      return;
    }
    boolean isLate = nowNanos - loadedNanos >= PATIENCE_NANOS;
    dueNanos = nowNanos + (isLate ? SLOW_NANOS : BRISK_NANOS);

    // A finding must last for two looks, since a starting host brings its clients one by one.
    Map<String, String> found = settings.find(file, log.health.sides());
    logged.retainAll(found.keySet());
    found.forEach(
        (key, sentence) -> {
          if (foundBefore.contains(key) && logged.add(key)) {
            log.warn(sentence);
          }
        });
    foundBefore = found.keySet();
    if (isLate) {
      nameUnmatched(settings.unmatched(file));
    }
  }

  private void nameUnmatched(List<Policy> unmatched) {
    List<Policy> fresh =
        unmatched.stream()
            .filter(policy -> !namedAsUnmatched.contains(policy.when.textHash()))
            .collect(Collectors.toList());
    namedAsUnmatched =
        unmatched.stream().map(policy -> policy.when.textHash()).collect(Collectors.toSet());
    if (!fresh.isEmpty()) {
      log.say(
          fresh.stream()
              .limit(MOST_NAMED)
              .map(Policy::toString)
              .collect(
                  Collectors.joining(
                      ", ",
                      "in ten minutes, no message has matched ",
                      fresh.size() > MOST_NAMED
                          ? " and " + (fresh.size() - MOST_NAMED) + " more"
                          : "")));
    }
  }
}
