package sluice.enforcement.permit;

import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Counts listener calls against quotas that are only observed. */
public final class Headcount {
  private final Map<String, Integer> running = new HashMap<>();

  /** Returns whether the call is over any of its quotas. */
  public synchronized boolean enter(List<Quota> quotas) {
    boolean over = false;
    for (Quota quota : quotas) {
      over |= running.merge(quota.key, 1, Integer::sum) > quota.calls;
    }
    return over;
  }

  public synchronized void leave(List<Quota> quotas) {
    for (Quota quota : quotas) {
      running.computeIfPresent(quota.key, (key, calls) -> calls == 1 ? null : calls - 1);
    }
  }
}
