package sluice.enforcement;

import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import sluice.enforcement.schedule.Stage;
import sluice.policy.model.Rate;

/** One rate of a limit: a stage for each client, user, destination or property value under it. */
final class Allowances {
  /** Past this many sharers with tokens spent, newcomers share one stage. */
  static final int MAX_SHARERS = 100_000;

  private static final int MAX_KEY_LENGTH = 256;
  private static final int MIN_SWEEP_SIZE = 1024;

  private final Rate rate;
  private final Stage overflow;
  private final ConcurrentHashMap<String, Stage> stages = new ConcurrentHashMap<>();
  private final AtomicInteger newcomersUntilSweep = new AtomicInteger(MIN_SWEEP_SIZE);

  Allowances(Rate rate, long nowNanos) {
    this.rate = rate;
    this.overflow = new Stage(rate, false, nowNanos);
  }

  Stage of(String sharer, long nowNanos) {
    String key =
        sharer.length() <= MAX_KEY_LENGTH
            ? sharer
            : sharer.substring(0, MAX_KEY_LENGTH) + sharer.hashCode();
    Stage known = stages.get(key);
    if (known != null) {
      return known;
    }
    if (newcomersUntilSweep.decrementAndGet() == 0) {
      stages.values().removeIf(stage -> stage.retireIfIdle(nowNanos));
      newcomersUntilSweep.set(Math.max(MIN_SWEEP_SIZE, stages.size() / 2));
    }
    return stages.size() >= MAX_SHARERS
        ? overflow
        : stages.computeIfAbsent(key, k -> new Stage(rate, false, nowNanos));
  }

  int size() {
    return stages.size();
  }
}
