package sluice.policy.model;

import java.util.Collections;
import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.When;

/** The changes that a fleet may make by itself. It only recommends all others. Immutable. */
public final class FleetPermissions {
  public final Set<FleetAction> actions;

  /** The clients that are known to reconnect; null for none. */
  public final @Nullable When movable;

  public final long coolDownNanos;

  public FleetPermissions(Set<FleetAction> actions, @Nullable When movable, long coolDownNanos) {
    this.actions = Collections.unmodifiableSet(new HashSet<>(actions));
    this.movable = movable;
    this.coolDownNanos = coolDownNanos;
  }
}
