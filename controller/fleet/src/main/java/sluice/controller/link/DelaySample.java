package sluice.controller.link;

/**
 * The delay measured on a connection in one period. Times are in milliseconds, and NaN if they were
 * not measured.
 */
final class DelaySample {
  final double roundTrip;

  /**
   * How much longer a message took to arrive than the quickest recent one. An offset between the
   * clocks cancels out.
   */
  final double lateBy;

  final int missed;
  final boolean down;

  DelaySample(double roundTrip, double lateBy, int missed, boolean down) {
    this.roundTrip = roundTrip;
    this.lateBy = lateBy;
    this.missed = missed;
    this.down = down;
  }
}
