package sluice.spi.shape;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.ObjectOutputStream;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Helps to read and write the bodies of shaped messages. It compresses with zlib, which the clients
 * of Classic and Artemis undo by themselves.
 */
public final class Bodies {
  /** Compression that saves less than a tenth is not worth the consumer's work. */
  private static final double WORTHWHILE = 0.9;

  private static final int LEAST_SAVING_BYTES = 64;

  /** The longest body that is shaped, in bytes. */
  private static final int MOST_BYTES = 16_000_000;

  private Bodies() {}

  /** Throws if a body is too long to be shaped. */
  public static void checkLength(long bodyBytes) throws IOException {
    if (bodyBytes > MOST_BYTES) {
      throw new IOException("its body is longer than 16 MB");
    }
  }

  /**
   * The serialized form of null. The brokers' converters fail on an object message with no bytes.
   */
  public static byte[] serializedNull() {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(bytes)) {
      out.writeObject(null);
    } catch (IOException impossible) {
      throw new UncheckedIOException(impossible);
    }
    return bytes.toByteArray();
  }

  /** Returns the compressed bytes, or null if that would save too little. */
  public static byte @Nullable [] compress(byte[] plain) throws IOException {
    ByteArrayOutputStream compressed = new ByteArrayOutputStream();
    try (OutputStream out = new DeflaterOutputStream(compressed)) {
      out.write(plain);
    }
    return compressed.size() <= WORTHWHILE * plain.length
            && plain.length - compressed.size() >= LEAST_SAVING_BYTES
        ? compressed.toByteArray()
        : null;
  }

  /** Decompresses, and throws as soon as the result is too long to be shaped. */
  public static byte[] decompress(byte[] compressed, int offset) throws IOException {
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    try (InputStream in =
        new InflaterInputStream(
            new ByteArrayInputStream(compressed, offset, compressed.length - offset))) {
      byte[] piece = new byte[8192];
      for (int read; (read = in.read(piece)) >= 0; ) {
        checkLength((long) plain.size() + read);
        plain.write(piece, 0, read);
      }
    }
    return plain.toByteArray();
  }
}
