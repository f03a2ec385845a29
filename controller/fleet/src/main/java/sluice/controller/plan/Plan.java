package sluice.controller.plan;

import java.net.URI;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.FleetAction;
import sluice.policy.model.FleetBroker;

/** One change that has helped on the graph. Immutable. */
public final class Plan {
  /** What its figures are. */
  public enum Measure {
    ROUND_TRIP_MS,
    LOAD,
    BATTERY,
    ROOM;

    public final String key = name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public final FleetAction action;

  /** The client or bridge. */
  public final String subject;

  /** The broker that it goes to or through. For a bridge that comes back, its own far end. */
  public final String target;

  /** Null for a change of route. */
  public final @Nullable URI url;

  public final Measure measure;
  public final double before;
  public final double after;

  /** Why Sluice cannot do it; null if it can. */
  public final @Nullable String obstacle;

  Plan(
      FleetAction action,
      String subject,
      String target,
      @Nullable URI url,
      Measure measure,
      double before,
      double after,
      @Nullable String obstacle) {
    this.action = action;
    this.subject = subject;
    this.target = target;
    this.url = url;
    this.measure = measure;
    this.before = before;
    this.after = after;
    this.obstacle = obstacle;
  }

  /** Where it leads, in words. */
  public String goal() {
    return url != null
        ? "to " + target + " at " + FleetBroker.describe(url)
        : "by way of " + target;
  }
}
