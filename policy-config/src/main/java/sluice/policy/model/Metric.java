package sluice.policy.model;

import java.math.BigDecimal;
import java.math.MathContext;
import java.util.Locale;
import sluice.spi.host.Printable;

/** A quantity that a condition can test, such as CPU use or backlog. Immutable. */
public final class Metric {
  /**
   * What is measured. Fractions run from 0 to 1, network traffic is in bytes a second, and time is
   * in seconds.
   */
  public enum Kind {
    CPU,
    HEAP,
    BATTERY,
    NETWORK,
    JMX,
    UTILIZATION,
    BACKLOG,
    BACKLOG_BYTES,
    WAITING_TIME,
    /** 1 while demand is forecast to pass a subscriber cap, else 0. */
    SCALE_OUT;

    public boolean isFraction() {
      return this == CPU || this == HEAP || this == BATTERY || this == UTILIZATION;
    }

    /** Whether it measures the traffic that is offered to a broker's consumers. */
    public boolean isOfDemand() {
      return this == UTILIZATION
          || this == BACKLOG
          || this == BACKLOG_BYTES
          || this == WAITING_TIME;
    }
  }

  public final Kind kind;

  /** The network interface, the bean's name or the link; empty if none is given. */
  public final String source;

  /** The bean's attribute; otherwise empty. */
  public final String attribute;

  public Metric(Kind kind, String source, String attribute) {
    this.kind = kind;
    this.source = source;
    this.attribute = attribute;
  }

  /** A reading, for a message to the operator. */
  public String describe(double value) {
    String name =
        kind == Kind.JMX ? Printable.quoted(attribute) : kind.name().toLowerCase(Locale.ROOT);
    if (kind == Kind.SCALE_OUT) {
      return "scale-out is " + (value > 0 ? "on" : "off");
    }
    if (kind == Kind.WAITING_TIME) {
      return "waiting-time is " + Math.round(1000 * value) + " ms";
    }
    if (kind == Kind.BACKLOG || kind == Kind.BACKLOG_BYTES) {
      return "backlog is " + Math.round(value) + (kind == Kind.BACKLOG ? "" : " B");
    }
    if (kind == Kind.NETWORK) {
      return name + " is " + new Rate(Rate.Unit.BYTES, (double) Math.round(value), 0);
    }
    return name
        + " is "
        + (kind.isFraction()
            ? Math.round(100 * value) + "%"
            : new BigDecimal(value, MathContext.DECIMAL32).stripTrailingZeros().toPlainString());
  }

  /** The same text for the same metric. */
  @Override
  public String toString() {
    return kind + " " + source + " " + attribute;
  }
}
