package sluice.controller.law;

/**
 * A first-order autoregressive model with one input (ARX): {@code y(t) = a y(t-1) + b u(t)}. It is
 * fitted by recursive least squares with a forgetting factor. Inputs and outputs should be near 1.
 * Immutable.
 */
final class ArxModel {
  private static final double FORGETTING = 0.8;
  private static final double FIRST_VARIANCE = 10;
  private static final double SLOWEST_POLE = 0.8;

  final double a;
  final double b;

  // The covariance.
  private final double aa;
  private final double ab;
  private final double bb;

  private ArxModel(double a, double b, double aa, double ab, double bb) {
    this.a = a;
    this.b = b;
    this.aa = aa;
    this.ab = ab;
    this.bb = bb;
  }

  /** A starting model with this gain, no lag and a high variance. */
  static ArxModel withGain(double gain) {
    return new ArxModel(0, gain, FIRST_VARIANCE, 0, FIRST_VARIANCE);
  }

  /** The output for each unit of a steady input. */
  double gain() {
    return b / (1 - a);
  }

  double predict(double before, double input) {
    return a * before + b * input;
  }

  ArxModel after(double before, double input, double output) {
    double forA = aa * before + ab * input;
    double forB = ab * before + bb * input;
    double scale = FORGETTING + before * forA + input * forB;
    double miss = output - predict(before, input);
    double nextA = a + forA / scale * miss;
    double nextB = b + forB / scale * miss;
    // A steady input cannot tell a from b, so a is kept stable, and b makes up for that.
    double stableA = Math.max(0, Math.min(SLOWEST_POLE, nextA));
    nextB += (nextA - stableA) * before / input;
    if (!(nextB > 0)) {
      return withGain(output / input);
    }
    double nextAa = aa - forA * forA / scale;
    double nextBb = bb - forB * forB / scale;
    // Nor may the variance grow without end meanwhile.
    double growth = Math.min(1 / FORGETTING, 2 * FIRST_VARIANCE / (nextAa + nextBb));
    return new ArxModel(
        stableA, nextB, nextAa * growth, (ab - forA * forB / scale) * growth, nextBb * growth);
  }
}
