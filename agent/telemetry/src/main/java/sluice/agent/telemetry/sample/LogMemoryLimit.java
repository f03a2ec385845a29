package sluice.agent.telemetry.sample;

import java.io.IOException;
import org.HdrHistogram.Histogram;

/**
 * Limits the heap that a command uses for the logs that it reads. They can name any number of
 * policies and JVMs, and the tables and pages that are made of them take several times as much
 * again.
 */
public final class LogMemoryLimit {
  private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 16;

  /** With the points of its plot. */
  private static final int HISTOGRAM_BYTES = 1500;

  private LogMemoryLimit() {}

  public static long bytesOf(HistogramTag tag, Histogram nanos) {
    return HISTOGRAM_BYTES
        + bytesOf(tag.side)
        + bytesOf(tag.policy)
        + nanos.getEstimatedFootprintInBytes();
  }

  /** A character can take six in JSON. */
  public static long bytesOf(String text) {
    return 6L * text.length();
  }

  /** Whether there is room to spend on speed. */
  static boolean isAmple(long bytes) {
    return bytes < MOST_BYTES / 4;
  }

  /** Throws, naming the place, if that is too much. */
  public static void check(long bytes, String place) throws IOException {
    if (bytes > MOST_BYTES) {
      throw new IOException(
          place + ": there are too many figures for this heap; raise it with java -Xmx");
    }
  }
}
