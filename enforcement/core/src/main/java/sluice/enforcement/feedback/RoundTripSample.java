package sluice.enforcement.feedback;

/** How long one message took to be acknowledged. */
final class RoundTripSample {
  final double seconds;
  final long bytes;

  RoundTripSample(double seconds, long bytes) {
    this.seconds = seconds;
    this.bytes = bytes;
  }
}
