package sluice.shaping.image;

import com.twelvemonkeys.imageio.stream.ByteArrayImageInputStream;
import java.awt.Dimension;
import java.awt.Rectangle;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.stream.ImageInputStream;
import net.coobird.thumbnailator.Thumbnails;
import net.coobird.thumbnailator.util.exif.ExifFilterUtils;
import net.coobird.thumbnailator.util.exif.Orientation;
import sluice.shaping.spi.Payload;
import sluice.shaping.spi.Shaper;

/**
 * Shrinks or crops a JPEG or PNG image. The result has the same format, is upright, and has no
 * metadata.
 */
public final class ImageShaper implements Shaper {
  private static final long MOST_PIXELS = 50_000_000;
  private static final int LONGEST_SIDE = 65_500;
  private static final float USUAL_QUALITY = 0.75f;

  private final int width;
  private final int height;
  private final boolean crops;
  private final double quality;
  private final long mostDecodedPixels;

  /**
   * Creates a shaper for one target size.
   *
   * @param width 0, with the height, to keep the size
   * @param crops whether it cuts out the centre, rather than shrinks the whole
   * @param quality of a JPEG, up to 1; 0 if none is asked for
   * @param mostDecodedPixels how many pixels of one image may be in memory
   */
  public ImageShaper(int width, int height, boolean crops, double quality, long mostDecodedPixels) {
    this.width = width == 0 ? LONGEST_SIDE : width;
    this.height = height == 0 ? LONGEST_SIDE : height;
    this.crops = crops;
    this.quality = quality;
    this.mostDecodedPixels = mostDecodedPixels;
  }

  @Override
  public Payload shape(Payload payload) throws IOException {
    Object body = payload.body();
    byte[] original = body instanceof byte[] ? (byte[]) body : new byte[0];
    ImageFormat format = ImageFormat.of(original);
    Orientation orientation = format.orientationOf(original);
    ImageReader reader = format.reader();
    try (ImageInputStream in = new ByteArrayImageInputStream(format.sanitized(original))) {
      reader.setInput(in, true, true);
      Dimension stored = new Dimension(reader.getWidth(0), reader.getHeight(0));
      if (stored.width <= 0 || stored.height <= 0) {
        throw new IOException("the image does not state its size");
      }
      if (pixels(stored) > MOST_PIXELS || Math.max(stored.width, stored.height) > LONGEST_SIDE) {
        throw new IOException(
            "the image has more than 50 million pixels, or a side over " + LONGEST_SIDE);
      }
      Dimension wanted = sizeFor(stored, orientation);
      if (wanted.equals(stored) && (quality == 0 || format != ImageFormat.JPEG)) {
        return payload;
      }
      BufferedImage image = upright(scaled(decode(reader, stored, wanted), wanted), orientation);
      byte[] shaped = format.encode(image, quality == 0 ? USUAL_QUALITY : (float) quality);
      return wanted.equals(stored) && shaped.length >= original.length
          ? payload
          : payload.withBody(shaped);
    } finally {
      reader.dispose();
    }
  }

  /** The size of the result, in the image's stored orientation. */
  private Dimension sizeFor(Dimension stored, Orientation orientation) {
    boolean sideways = orientation.compareTo(Orientation.LEFT_TOP) >= 0;
    int across = Math.min(stored.width, sideways ? height : width);
    int down = Math.min(stored.height, sideways ? width : height);
    double scale = Math.min((double) across / stored.width, (double) down / stored.height);
    return crops
        ? new Dimension(across, down)
        : new Dimension(
            (int) Math.max(1, Math.round(scale * stored.width)),
            (int) Math.max(1, Math.round(scale * stored.height)));
  }

  /**
   * Decodes only what is needed: the centre, or about twice the wanted size for the scaling to
   * smooth.
   */
  private BufferedImage decode(ImageReader reader, Dimension stored, Dimension wanted)
      throws IOException {
    if (pixels(wanted) > mostDecodedPixels) {
      throw new IOException(
          "the result would have more than the "
              + mostDecodedPixels
              + " pixels that this heap allows");
    }
    ImageReadParam part = reader.getDefaultReadParam();
    if (crops) {
      part.setSourceRegion(
          new Rectangle(
              (stored.width - wanted.width) / 2,
              (stored.height - wanted.height) / 2,
              wanted.width,
              wanted.height));
    } else {
      int smooth = Math.max(stored.width / wanted.width, stored.height / wanted.height) / 2;
      int affordable =
          (int) Math.ceil(Math.sqrt((double) pixels(stored) / (double) mostDecodedPixels));
      int step = Math.max(smooth, affordable);
      part.setSourceSubsampling(step, step, 0, 0);
    }
    List<String> warnings = new ArrayList<>();
    reader.addIIOReadWarningListener((source, warning) -> warnings.add(warning));
    BufferedImage image = reader.read(0, part);
    // The decoder paints what is missing grey, and only warns.
    if (warnings.stream()
        .anyMatch(warning -> warning.matches("(?is).*(premature|truncated|corrupt).*"))) {
      throw new IOException("the image is damaged");
    }
    return image;
  }

  private static BufferedImage scaled(BufferedImage image, Dimension size) throws IOException {
    return Thumbnails.of(image)
        .forceSize(size.width, size.height)
        .imageType(
            image.getColorModel().hasAlpha()
                ? BufferedImage.TYPE_INT_ARGB
                : BufferedImage.TYPE_INT_RGB)
        .asBufferedImage();
  }

  private static BufferedImage upright(BufferedImage image, Orientation orientation) {
    return orientation == Orientation.TOP_LEFT
        ? image
        : ExifFilterUtils.getFilterForOrientation(orientation).apply(image);
  }

  private static long pixels(Dimension size) {
    return (long) size.width * size.height;
  }
}
