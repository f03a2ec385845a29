package sluice.controller.link;

/** One period of a connection. Times are in milliseconds, and NaN if nothing showed them. */
final class DelaySample {
  final double roundTrip;

  /** How much later than at best a message came, which no clock's offset is part of. */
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
