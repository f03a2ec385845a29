package sluice.policy.model;

import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.Printable;

/**
 * A policy's {@code replace}: which waiting messages are dropped when a newer one arrives.
 * Immutable.
 */
public final class ReplaceRule {
  public static final ReplaceRule OFF = new ReplaceRule(false, null, 0);
  public static final ReplaceRule PER_PUBLISHER = new ReplaceRule(true, null, 0);

  public final boolean isOn;

  /**
   * The property whose value identifies the messages that replace each other. Null if they go by
   * producer, or the rule is off.
   */
  public final @Nullable String property;

  /** How long a message waits for a newer one with its key; 0 for not at all. */
  public final long quietNanos;

  private ReplaceRule(boolean isOn, @Nullable String property, long quietNanos) {
    this.quietNanos = quietNanos;
    this.isOn = isOn;
    this.property = property;
  }

  public static ReplaceRule by(String property, long quietNanos) {
    return new ReplaceRule(true, property, quietNanos);
  }

  @Override
  public String toString() {
    return !isOn
        ? "off"
        : property == null
            ? "per-publisher"
            : "by "
                + Printable.quoted(property)
                + (quietNanos == 0
                    ? ""
                    : ", quiet " + TimeUnit.NANOSECONDS.toMillis(quietNanos) + " ms");
  }
}
