package sluice.testbed;

import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Random;
import javax.imageio.ImageIO;

/** Made-up aerial photographs. */
public final class Pictures {
  private static final int FIELD_PIXELS = 24;

  private Pictures() {}

  /** A JPEG of fields with grain. At 1280 by 960 it has about 280 KB. */
  public static byte[] jpeg(int width, int height) throws IOException {
    BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    Random grain = new Random(1);
    int[] fields = new Random(2).ints(997).toArray();
    for (int y = 0; y < height; y++) {
      for (int x = 0; x < width; x++) {
        int field =
            fields[
                ((x + y / 3) / FIELD_PIXELS * 31 + (y + x / 5) / FIELD_PIXELS * 57)
                    % fields.length];
        image.setRGB(x, y, (field & 0x3f7f3f) + 0x202020 + grain.nextInt(30) * 0x010101);
      }
    }
    ByteArrayOutputStream jpeg = new ByteArrayOutputStream();
    ImageIO.write(image, "jpeg", jpeg);
    return jpeg.toByteArray();
  }

  public static int widthOf(byte[] picture) throws IOException {
    return ImageIO.read(new ByteArrayInputStream(picture)).getWidth();
  }
}
