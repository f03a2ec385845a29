package sluice.policy.model;

import org.jspecify.annotations.Nullable;
import sluice.policy.text.Printable;

/** A {@code replace}: which waiting messages a newer one stands in for. Immutable. */
public final class ReplaceRule {
  public static final ReplaceRule OFF = new ReplaceRule(false, null);
  public static final ReplaceRule PER_PUBLISHER = new ReplaceRule(true, null);

  public final boolean isOn;

  /** Null if it goes by the publisher. */
  public final @Nullable String property;

  private ReplaceRule(boolean isOn, @Nullable String property) {
    this.isOn = isOn;
    this.property = property;
  }

  public static ReplaceRule by(String property) {
    return new ReplaceRule(true, property);
  }

  @Override
  public String toString() {
    return !isOn ? "off" : property == null ? "per-publisher" : "by " + Printable.quoted(property);
  }
}
