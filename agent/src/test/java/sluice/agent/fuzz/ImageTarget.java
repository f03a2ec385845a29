package sluice.agent.fuzz;

import java.io.IOException;
import java.util.Map;
import sluice.shaping.image.ImageShaper;
import sluice.shaping.spi.Payload;

/**
 * Shrinks and crops an image. The decoders refuse damaged ones with all kinds of exception, and a
 * chain of shapers takes each as a refusal. So a finding is an {@link Error}, a hang, or a result
 * that is not a small image.
 */
public final class ImageTarget {
  private static final int SIDE = 4;
  private static final long MOST_DECODED_PIXELS = 1 << 20;
  private static final ImageShaper SHRINK =
      new ImageShaper(SIDE, SIDE, false, 0, MOST_DECODED_PIXELS);
  private static final ImageShaper CROP = new ImageShaper(SIDE, SIDE, true, 0, MOST_DECODED_PIXELS);

  private ImageTarget() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    accepts(input);
  }

  static boolean accepts(byte[] input) throws IOException {
    Payload shaped;
    try {
      shaped = (input.length % 2 == 0 ? SHRINK : CROP).shape(new Payload(input, Map.of()));
    } catch (IOException | RuntimeException refusal) {
      return false;
    }
    if (SHRINK.shape(shaped) != shaped) {
      throw new AssertionError("the result is too large");
    }
    return true;
  }
}
