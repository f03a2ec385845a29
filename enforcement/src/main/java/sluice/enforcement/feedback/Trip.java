package sluice.enforcement.feedback;

/** How long one message took to be acknowledged. */
final class Trip {
  final double seconds;
  final long bytes;

  Trip(double seconds, long bytes) {
    this.seconds = seconds;
    this.bytes = bytes;
  }
}
