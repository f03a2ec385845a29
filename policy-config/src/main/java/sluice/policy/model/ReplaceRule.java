package sluice.policy.model;

import org.jspecify.annotations.Nullable;
import sluice.spi.host.Printable;

/**
 * A policy's {@code replace}: which waiting messages are dropped when a newer one arrives.
 * Immutable.
 */
public final class ReplaceRule {
  public static final ReplaceRule OFF = new ReplaceRule(false, null);
  public static final ReplaceRule PER_PUBLISHER = new ReplaceRule(true, null);

  public final boolean isOn;

  /**
   * The property whose value identifies the messages that replace each other. Null if they go by
   * producer, or the rule is off.
   */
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
