package sluice.policy.model;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.math.BigDecimal;

/** A steady rate of bytes or messages, and how far ahead of it a burst may run. */
public final class Rate {
  /** What is counted. */
  public enum Unit {
    BYTES,
    MESSAGES
  }

  /**
   * Stands for {@code auto}: a rate that Sluice finds by itself. Its figure is so high that it
   * holds nothing back.
   */
  public static final Rate AUTO = new Rate(Unit.BYTES, 1e12, MILLISECONDS.toNanos(4));

  public final Unit unit;
  public final double perSecond;

  /**
   * The size of the burst, as a length of time at this rate. One message always passes on top of
   * it.
   */
  public final long burstNanos;

  public Rate(Unit unit, double perSecond, long burstNanos) {
    this.unit = unit;
    this.perSecond = perSecond;
    this.burstNanos = burstNanos;
  }

  public boolean isAuto() {
    return this == AUTO;
  }

  /** As a policy file would spell it, in the shortest unit of time that gives a round figure. */
  @Override
  public String toString() {
    if (isAuto()) {
      return "auto";
    }
    if (!isRound(perSecond) && isRound(perSecond * 60)) {
      return amount(perSecond * 60) + "/min";
    }
    if (!isRound(perSecond) && isRound(perSecond * 3600)) {
      return amount(perSecond * 3600) + "/h";
    }
    return amount(perSecond) + "/s";
  }

  private String amount(double count) {
    if (unit == Unit.MESSAGES) {
      return plain(count);
    }
    if (count >= 1e6) {
      return plain(count / 1e6) + " MB";
    }
    return count >= 1e3 ? plain(count / 1e3) + " KB" : plain(count) + " B";
  }

  /** Whether it has at most two decimals, apart from the error of a division. */
  private static boolean isRound(double number) {
    double hundredths = number * 100;
    return Math.abs(hundredths - Math.rint(hundredths)) <= hundredths * 1e-13;
  }

  private static String plain(double number) {
    return BigDecimal.valueOf(number)
        .round(java.math.MathContext.DECIMAL32)
        .stripTrailingZeros()
        .toPlainString();
  }
}
