package sluice.shaping;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.InflaterInputStream;
import org.jspecify.annotations.Nullable;

/**
 * Compresses and decompresses bodies with zlib, which the clients of Classic and Artemis decompress
 * by themselves.
 */
public final class Zlib {
  /** Compression that saves less than a tenth is not worth the consumer's work. */
  private static final double WORTHWHILE = 0.9;

  private static final int LEAST_SAVING_BYTES = 64;

  private Zlib() {}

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
        ShaperChain.checkLength((long) plain.size() + read);
        plain.write(piece, 0, read);
      }
    }
    return plain.toByteArray();
  }
}
