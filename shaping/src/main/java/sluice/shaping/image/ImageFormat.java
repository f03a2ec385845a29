package sluice.shaping.image;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import com.twelvemonkeys.imageio.plugins.jpeg.JPEGImageReaderSpi;
import java.awt.image.BufferedImage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import javax.imageio.IIOImage;
import javax.imageio.ImageIO;
import javax.imageio.ImageReader;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.spi.ImageReaderSpi;
import javax.imageio.spi.ServiceRegistry;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;
import net.coobird.thumbnailator.util.exif.ExifUtils;
import net.coobird.thumbnailator.util.exif.Orientation;

/**
 * The supported image formats, and how each is read and written. This uses none of the host's
 * ImageIO plug-ins, registers none with the host, and creates no file.
 */
enum ImageFormat {
  JPEG {
    private static final int MOST_SCANS = 100;
    private static final byte MARKER = (byte) 0xFF;
    private static final byte SCAN = (byte) 0xDA;
    private static final byte EXIF = (byte) 0xE1;

    /**
     * Returns a reader that handles CMYK, which the JDK's cannot. It delegates to the JDK's reader,
     * and looks that up in a registry.
     */
    @Override
    ImageReader reader() throws IOException {
      ServiceRegistry own =
          new ServiceRegistry(Collections.<Class<?>>singleton(ImageReaderSpi.class).iterator());
      ImageReaderSpi tolerant = new JPEGImageReaderSpi();
      ImageReader plain = super.reader();
      own.registerServiceProvider(plain.getOriginatingProvider());
      plain.dispose();
      own.registerServiceProvider(tolerant);
      return tolerant.createReaderInstance();
    }

    /** Each scan of a progressive image is a pass over all its pixels, however few bytes it has. */
    @Override
    byte[] sanitized(byte[] image) throws IOException {
      int scans = 0;
      for (int i = 1; i < image.length; i++) {
        scans += image[i - 1] == MARKER && image[i] == SCAN ? 1 : 0;
      }
      if (scans > MOST_SCANS) {
        throw new IOException("the image has more than " + MOST_SCANS + " scans");
      }
      return image;
    }

    @Override
    Orientation orientationOf(byte[] image) {
      try {
        for (int at = 2; image[at] == MARKER && image[at + 1] != SCAN; ) {
          int end = at + 2 + ByteBuffer.wrap(image).getChar(at + 2);
          Orientation found =
              image[at + 1] == EXIF && new String(image, at + 4, 4, ISO_8859_1).equals("Exif")
                  ? ExifUtils.getOrientationFromExif(Arrays.copyOfRange(image, at + 4, end))
                  : null;
          if (found != null) {
            return found;
          }
          at = end;
        }
      } catch (RuntimeException damaged) {
        // A viewer would show it as it is stored, too.
      }
      return Orientation.TOP_LEFT;
    }
  },

  PNG {
    private static final int SIGNATURE_BYTES = 8;
    private static final int CHUNK_FRAME_BYTES = 12;

    /** Drops the metadata chunks, which the decoder may inflate to any size. */
    @Override
    byte[] sanitized(byte[] image) throws IOException {
      ByteArrayOutputStream rest = new ByteArrayOutputStream(image.length);
      rest.write(image, 0, SIGNATURE_BYTES);
      for (int at = SIGNATURE_BYTES; at + CHUNK_FRAME_BYTES <= image.length; ) {
        int length = ByteBuffer.wrap(image).getInt(at);
        if (length < 0 || length > image.length - at - CHUNK_FRAME_BYTES) {
          break;
        }
        String type = new String(image, at + 4, 4, ISO_8859_1);
        if (type.equals("acTL")) {
          throw new IOException("the image is an animation");
        }
        if (type.matches("IHDR|PLTE|tRNS|IDAT|IEND")) {
          rest.write(image, at, length + CHUNK_FRAME_BYTES);
        }
        if (type.equals("IEND")) {
          return rest.toByteArray();
        }
        at += length + CHUNK_FRAME_BYTES;
      }
      throw new IOException("the image is damaged");
    }
  };

  static ImageFormat of(byte[] image) throws IOException {
    String start = new String(image, 0, Math.min(image.length, 8), ISO_8859_1);
    if (start.startsWith("\u00FF\u00D8\u00FF")) {
      return JPEG;
    }
    if (start.equals("\u0089PNG\r\n\u001A\n")) {
      return PNG;
    }
    throw new IOException("its body is not a JPEG or PNG image");
  }

  /** Returns the part of the image that is safe to decode, or throws if the image is refused. */
  abstract byte[] sanitized(byte[] image) throws IOException;

  ImageReader reader() throws IOException {
    return ofJdk(ImageIO.getImageReadersByFormatName(name()));
  }

  Orientation orientationOf(byte[] image) {
    return Orientation.TOP_LEFT;
  }

  byte[] encode(BufferedImage image, float quality) throws IOException {
    ImageWriter writer = ofJdk(ImageIO.getImageWritersByFormatName(name()));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ImageOutputStream out = new MemoryCacheImageOutputStream(bytes)) {
      ImageWriteParam settings = writer.getDefaultWriteParam();
      if (this == JPEG) {
        settings.setCompressionMode(ImageWriteParam.MODE_EXPLICIT);
        settings.setCompressionQuality(quality);
      }
      writer.setOutput(out);
      writer.write(null, new IIOImage(image, null, null), settings);
    } finally {
      writer.dispose();
    }
    return bytes.toByteArray();
  }

  private static <T> T ofJdk(Iterator<T> codecs) throws IOException {
    while (codecs.hasNext()) {
      T codec = codecs.next();
      if (codec != null && codec.getClass().getName().startsWith("com.sun.imageio.")) {
        return codec;
      }
    }
    throw new IOException("this Java lacks a codec for the image");
  }
}
