package sluice.shaping.image;

import static java.awt.Color.BLUE;
import static java.awt.Color.GREEN;
import static java.awt.Color.RED;
import static java.awt.Color.WHITE;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import java.awt.Color;
import java.awt.Graphics2D;
import java.awt.image.BufferedImage;
import java.awt.image.DataBuffer;
import java.awt.image.Raster;
import java.awt.image.WritableRaster;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.zip.CRC32;
import java.util.zip.DeflaterOutputStream;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.stream.MemoryCacheImageOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.shaping.spi.Payload;

class ImageShaperTest {
  private static final long MOST_DECODED = 2_000_000;
  private static final ImageShaper SMALL = new ImageShaper(100, 100, false, 0, MOST_DECODED);
  private static final List<Color> QUARTERS = List.of(RED, GREEN, BLUE, WHITE);

  @ParameterizedTest
  @CsvSource({"jpeg, false", "jpeg, true", "png, false", "png, true"})
  void aResizeKeepsTheAspectTheColoursAndTheFormat(String format, boolean progressive)
      throws Exception {
    byte[] original = write(new IIOImage(quarters(800, 400), null, null), format, progressive);
    byte[] shaped = shape(SMALL, original);
    assertThat(ImageFormat.of(shaped)).isEqualTo(ImageFormat.of(original));
    assertShows(shaped, 100, 50, QUARTERS);
  }

  /**
   * The colours are those at the top left, top right, bottom left and bottom right, as a viewer
   * shows them.
   */
  @ParameterizedTest
  @CsvSource({
    "1, RGBW", "2, GRWB", "3, WBGR", "4, BWRG", "5, RBGW", "6, BRWG", "7, WGBR", "8, GWRB"
  })
  void aCamerasOrientationIsApplied(int orientation, String corners) throws Exception {
    byte[] original =
        withSegment(
            write(new IIOImage(quarters(800, 400), null, null), "jpeg", false),
            20,
            "ffe10022457869660000"
                + "4d4d002a00000008"
                + "0001"
                + "011200030000000100%02x0000".formatted(orientation)
                + "00000000");
    List<Color> colours =
        corners.chars().mapToObj(letter -> QUARTERS.get("RGBW".indexOf(letter))).toList();
    boolean sideways = orientation > 4;
    assertShows(
        shape(new ImageShaper(200, 80, false, 0, MOST_DECODED), original),
        sideways ? 40 : 160,
        80,
        colours);
    assertShows(shape(new ImageShaper(200, 80, true, 0, MOST_DECODED), original), 200, 80, colours);
  }

  @Test
  void cmykAsAdobeWritesItComesOutInItsColours() throws Exception {
    WritableRaster inks = Raster.createInterleavedRaster(DataBuffer.TYPE_BYTE, 400, 400, 4, null);
    BufferedImage colours = quarters(400, 400);
    for (int i = 0; i < 400 * 400; i++) {
      Color colour = new Color(colours.getRGB(i % 400, i / 400));
      inks.setPixel(
          i % 400, i / 400, new int[] {colour.getRed(), colour.getGreen(), colour.getBlue(), 255});
    }
    byte[] original =
        withSegment(
            write(new IIOImage(inks, null, null), "jpeg", false),
            2,
            "ffee000e41646f626500640000000000");
    BufferedImage shaped = read(shape(SMALL, original));
    // Where the machine has a printer's profile, its inks are less pure.
    assertThat(new Color(shaped.getRGB(25, 25)))
        .matches(
            colour -> colour.getRed() > 200 && colour.getGreen() < 80 && colour.getBlue() < 80);
    assertThat(new Color(shaped.getRGB(75, 75)))
        .matches(colour -> colour.getRed() > 240 && colour.getBlue() > 240);
  }

  @Test
  void transparencyIsKept() throws Exception {
    BufferedImage image = new BufferedImage(400, 400, BufferedImage.TYPE_INT_ARGB);
    image.createGraphics().drawImage(quarters(400, 200), 0, 0, null);
    BufferedImage shaped =
        read(
            shape(
                new ImageShaper(100, 100, false, 0.5, MOST_DECODED),
                write(new IIOImage(image, null, null), "png", false)));
    assertThat(shaped.getRGB(10, 10)).isEqualTo(RED.getRGB());
    assertThat(shaped.getRGB(10, 90) >>> 24).isZero();
  }

  @Test
  void aLowerQualityIsSmallerAndWhatFitsAlreadyIsLeftAlone() throws Exception {
    BufferedImage noise = new BufferedImage(90, 90, BufferedImage.TYPE_INT_RGB);
    noise.setRGB(0, 0, 90, 90, new Random(1).ints(8100).toArray(), 0, 90);
    byte[] original = write(new IIOImage(noise, null, null), "jpeg", false);
    assertThat(shape(SMALL, original)).isSameAs(original);
    assertThat(shape(new ImageShaper(0, 0, false, 1, MOST_DECODED), original)).isSameAs(original);
    assertThat(shape(new ImageShaper(0, 0, false, 0.2, MOST_DECODED), original))
        .hasSizeLessThan(original.length / 2);
  }

  @Test
  void anImageFarLargerThanTheHeapAllowsIsShrunkButOneOverTheLimitIsRefused() throws Exception {
    assertThat(read(shape(SMALL, blackPng(7000, 7000, ""))).getWidth()).isEqualTo(100);
    assertThatThrownBy(
            () ->
                shape(new ImageShaper(5000, 5000, true, 0, MOST_DECODED), blackPng(7000, 7000, "")))
        .hasMessageContaining("this heap allows");
    assertThatThrownBy(() -> shape(SMALL, blackPng(30_000, 30_000, "")))
        .hasMessageContaining("50 million pixels");
  }

  @Test
  void metadataIsNotInflatedAndAnimationsAndEndlessScansAreRefused() throws Exception {
    assertThat(read(shape(SMALL, blackPng(400, 400, "zTXt"))).getWidth()).isEqualTo(100);
    assertThatThrownBy(() -> shape(SMALL, blackPng(400, 400, "acTL")))
        .hasMessageContaining("animation");
    byte[] scans =
        withSegment(
            write(new IIOImage(quarters(400, 400), null, null), "jpeg", true),
            20,
            "ffda".repeat(200));
    assertThatThrownBy(() -> shape(SMALL, scans)).hasMessageContaining("scans");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jpeg", "png"})
  void anImageThatIsCutShortIsRefused(String format) throws Exception {
    byte[] whole = write(new IIOImage(quarters(800, 800), null, null), format, false);
    for (int length : new int[] {0, 3, 30, whole.length / 2, whole.length - 200}) {
      assertThatThrownBy(() -> shape(SMALL, Arrays.copyOf(whole, length)), "%d bytes", length)
          .isInstanceOf(IOException.class);
    }
  }

  private static byte[] shape(ImageShaper shaper, byte[] image) throws IOException {
    return (byte[]) shaper.shape(new Payload(image, Map.of())).body();
  }

  private static void assertShows(byte[] bytes, int width, int height, List<Color> corners)
      throws IOException {
    BufferedImage image = read(bytes);
    assertThat(List.of(image.getWidth(), image.getHeight())).containsExactly(width, height);
    for (int i = 0; i < 4; i++) {
      Color found =
          new Color(image.getRGB(width * (1 + 2 * (i % 2)) / 4, height * (1 + 2 * (i / 2)) / 4));
      assertThat(found.getRGBColorComponents(null))
          .as("corner %d", i)
          .containsExactly(corners.get(i).getRGBColorComponents(null), within(0.1f));
    }
  }

  private static BufferedImage quarters(int width, int height) {
    BufferedImage image = new BufferedImage(width, height, BufferedImage.TYPE_INT_RGB);
    Graphics2D pen = image.createGraphics();
    for (int i = 0; i < 4; i++) {
      pen.setColor(QUARTERS.get(i));
      pen.fillRect(i % 2 * width / 2, i / 2 * height / 2, width / 2, height / 2);
    }
    return image;
  }

  /** With the JDK's own codec, although the test's class path offers another. */
  private static byte[] write(IIOImage image, String format, boolean progressive)
      throws IOException {
    var writers = ImageIO.getImageWritersByFormatName(format);
    ImageWriter writer = writers.next();
    while (!writer.getClass().getName().startsWith("com.sun.")) {
      writer = writers.next();
    }
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (var out = new MemoryCacheImageOutputStream(bytes)) {
      ImageWriteParam settings = writer.getDefaultWriteParam();
      settings.setProgressiveMode(
          progressive ? ImageWriteParam.MODE_DEFAULT : ImageWriteParam.MODE_DISABLED);
      writer.setOutput(out);
      writer.write(null, image, settings);
    }
    return bytes.toByteArray();
  }

  private static BufferedImage read(byte[] bytes) throws IOException {
    return ImageIO.read(new ByteArrayInputStream(bytes));
  }

  private static byte[] withSegment(byte[] jpeg, int at, String hex) {
    byte[] segment = HexFormat.of().parseHex(hex);
    return ByteBuffer.allocate(jpeg.length + segment.length)
        .put(jpeg, 0, at)
        .put(segment)
        .put(jpeg, at, jpeg.length - at)
        .array();
  }

  /** One bit a pixel from a palette. The extra chunk, if any, inflates to 300 MB. */
  private static byte[] blackPng(int width, int height, String extra) throws IOException {
    ByteArrayOutputStream png = new ByteArrayOutputStream();
    png.write(HexFormat.of().parseHex("89504e470d0a1a0a"));
    chunk(
        png,
        "IHDR",
        ByteBuffer.allocate(13).putInt(width).putInt(height).put((byte) 1).put((byte) 3).array());
    chunk(png, "PLTE", new byte[6]);
    if (!extra.isEmpty()) {
      chunk(png, extra, zeros("k\0\0", extra.equals("zTXt") ? 30_000 : 1, 10_000));
    }
    chunk(png, "IDAT", zeros("", Math.min(height, 7000), 1 + (width + 7) / 8));
    chunk(png, "IEND", new byte[0]);
    return png.toByteArray();
  }

  private static byte[] zeros(String prefix, int rows, int rowBytes) throws IOException {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.write(prefix.getBytes(ISO_8859_1));
    try (var out = new DeflaterOutputStream(bytes)) {
      for (int row = 0; row < rows; row++) {
        out.write(new byte[rowBytes]);
      }
    }
    return bytes.toByteArray();
  }

  private static void chunk(ByteArrayOutputStream png, String type, byte[] data)
      throws IOException {
    CRC32 sum = new CRC32();
    sum.update(type.getBytes(ISO_8859_1));
    sum.update(data);
    png.write(
        ByteBuffer.allocate(data.length + 12)
            .putInt(data.length)
            .put(type.getBytes(ISO_8859_1))
            .put(data)
            .putInt((int) sum.getValue())
            .array());
  }
}
