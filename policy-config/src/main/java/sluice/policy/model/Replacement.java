package sluice.policy.model;

import org.jspecify.annotations.Nullable;
import sluice.policy.text.Printable;

/** A {@code replace}: which waiting messages a newer one stands in for. Immutable. */
public final class Replacement {
  public static final Replacement OFF = new Replacement(false, null);
  public static final Replacement PER_PUBLISHER = new Replacement(true, null);

  public final boolean isOn;

  /** Null if it goes by the publisher. */
  public final @Nullable String property;

  private Replacement(boolean isOn, @Nullable String property) {
    this.isOn = isOn;
    this.property = property;
  }

  public static Replacement by(String property) {
    return new Replacement(true, property);
  }

  @Override
  public String toString() {
    return !isOn ? "off" : property == null ? "per-publisher" : "by " + Printable.quoted(property);
  }
}
