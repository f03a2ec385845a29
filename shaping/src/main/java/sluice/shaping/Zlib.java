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
  public static byte @Nullable [] pack(byte[] plain) throws IOException {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (OutputStream out = new DeflaterOutputStream(packed)) {
      out.write(plain);
    }
    return packed.size() <= WORTHWHILE * plain.length
            && plain.length - packed.size() >= LEAST_SAVING_BYTES
        ? packed.toByteArray()
        : null;
  }

  /** Decompresses, and throws as soon as the result is too long to be shaped. */
  public static byte[] unpack(byte[] packed, int offset) throws IOException {
    ByteArrayOutputStream plain = new ByteArrayOutputStream();
    try (InputStream in =
        new InflaterInputStream(new ByteArrayInputStream(packed, offset, packed.length - offset))) {
      byte[] piece = new byte[8192];
      for (int read; (read = in.read(piece)) >= 0; ) {
        ShaperChain.checkLength((long) plain.size() + read);
        plain.write(piece, 0, read);
      }
    }
    return plain.toByteArray();
  }
}
