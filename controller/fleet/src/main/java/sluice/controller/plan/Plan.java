package sluice.controller.plan;

import java.net.URI;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.FleetAction;
import sluice.spi.fleet.BrokerUrls;

/**
 * One proposed change to a client or bridge, with the improvement that it is expected to bring.
 * Immutable.
 */
public final class Plan {
  /** What {@link Plan#before} and {@link Plan#after} measure. */
  public enum Measure {
    ROUND_TRIP_MS,
    LOAD,
    BATTERY,
    ROOM;

    public final String key = name().toLowerCase(Locale.ROOT).replace('_', '-');
  }

  public final FleetAction action;

  /** The name of the client or bridge. */
  public final String subject;

  /**
   * The broker that it goes to or through. For a bridge that is restarted after a detour, its own
   * far end.
   */
  public final String target;

  /** The connector to use; null for a change of route. */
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
    return url != null ? "to " + target + " at " + BrokerUrls.describe(url) : "by way of " + target;
  }
}
