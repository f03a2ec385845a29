package sluice.agent.telemetry.sample;

import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;
import org.HdrHistogram.Histogram;
import sluice.enforcement.metrics.LatencyHistogram;

/**
 * Decodes a histogram from a log, and checks its size first. The library's own decoder allocates
 * whatever a header asks for.
 */
final class HistogramDecoder {
  /** In a cookie, the rest is the size of a word. */
  private static final int FORMAT_BITS = ~0xf0;

  private static final int COMPRESSED = 0x1c849304;
  private static final int PLAIN = 0x1c849303;
  private static final int WRAPPER_BYTES = 8;
  private static final int DIGITS_AT = 12;
  private static final int MOST_DIGITS = 3;
  private static final int MOST_BYTES = 65_536;
  private static final long MOST_MESSAGES = 1_000_000_000_000_000L;

  private static final int LOWEST_AT = 16;
  private static final long COARSEST_NANOS = 1_000_000;

  private final byte[] plain = new byte[MOST_BYTES];

  /** Decodes one histogram. Throws DataFormatException or a RuntimeException if it is damaged. */
  Histogram decode(String base64) throws DataFormatException {
    ByteBuffer encoded = inflate(Base64.getDecoder().decode(base64));
    if ((encoded.getInt(0) & FORMAT_BITS) != PLAIN
        || encoded.getInt(DIGITS_AT) > MOST_DIGITS
        || encoded.getLong(LOWEST_AT) > COARSEST_NANOS) {
      throw new DataFormatException("the histogram is not of Sluice's kind");
    }
    Histogram decoded = Histogram.decodeFromByteBuffer(encoded, 0);
    if (decoded.getMaxValue() > LatencyHistogram.LONGEST_NANOS * 1.01) {
      throw new DataFormatException("a duration is out of range");
    }
    // Bucket by bucket, because the total may have overflowed.
    long left = MOST_MESSAGES;
    for (long value = 0;
        value <= decoded.getMaxValue();
        value = decoded.nextNonEquivalentValue(value)) {
      left -= decoded.getCountAtValue(value);
      if (left < 0) {
        throw new DataFormatException("a count is out of range");
      }
    }
    return decoded;
  }

  /** A copy that takes far less memory, and longer to read. */
  static Histogram packed(Histogram nanos) {
    Histogram packed = LatencyHistogram.blank();
    packed.add(nanos);
    return packed;
  }

  private ByteBuffer inflate(byte[] wrapped) throws DataFormatException {
    if ((ByteBuffer.wrap(wrapped).getInt() & FORMAT_BITS) != COMPRESSED) {
      throw new DataFormatException("the histogram is not of Sluice's kind");
    }
    Inflater inflater = new Inflater();
    try {
      inflater.setInput(wrapped, WRAPPER_BYTES, wrapped.length - WRAPPER_BYTES);
      int length = inflater.inflate(plain);
      if (!inflater.finished()) {
        throw new DataFormatException("the histogram is cut short, or too large");
      }
      return ByteBuffer.wrap(plain, 0, length);
    } finally {
      inflater.end();
    }
  }
}
