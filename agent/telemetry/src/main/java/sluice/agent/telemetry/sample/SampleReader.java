package sluice.agent.telemetry.sample;

import java.io.IOException;
import java.io.Reader;
import java.io.StringReader;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.zip.DataFormatException;
import org.HdrHistogram.Histogram;
import org.jspecify.annotations.Nullable;

/** Parses one log file into samples. A line that is damaged or cut short costs only that line. */
public final class SampleReader {
  private static final int LONGEST_LINE = 4_000_000;
  private static final int MOST_WARNINGS = 5;
  private static final String TAG = "Tag=";

  /** Takes each sample, or ends the reading. */
  public interface Sink {
    void accept(Sample sample) throws IOException;
  }

  private final String file;
  private final Sink samples;
  private final Consumer<String> warnings;
  private final boolean withHistograms;
  private final HistogramDecoder histograms = new HistogramDecoder();
  private @Nullable Sample open;
  private long openBytes;
  private boolean recognized;
  private int lineNumber = 1;
  private int warned;

  public SampleReader(
      String file, boolean withHistograms, Sink samples, Consumer<String> warnings) {
    this.file = file;
    this.withHistograms = withHistograms;
    this.samples = samples;
    this.warnings = warnings;
  }

  /** Undoes {@link SampleWriter#of}. */
  public static Sample parse(String text) throws IOException {
    List<Sample> found = new ArrayList<>();
    new SampleReader("the answer", true, found::add, ignored -> {}).read(new StringReader(text));
    if (found.isEmpty()) {
      throw new IOException("the answer holds no figures");
    }
    return found.get(0);
  }

  /** Throws if the log is of a later version. */
  public void read(Reader in) throws IOException {
    StringBuilder line = new StringBuilder();
    char[] chunk = new char[1 << 16];
    for (int length; (length = in.read(chunk)) >= 0; ) {
      for (int i = 0; i < length; i++) {
        if (chunk[i] == '\n') {
          take(line.toString());
          line.setLength(0);
          lineNumber++;
        } else if (line.length() <= LONGEST_LINE) {
          line.append(chunk[i]);
        }
      }
    }
    close();
    if (!recognized) {
      warnings.accept(
          file + ": not a log of Sluice's, or cut short before its first interval; skipped");
    } else if (line.length() > 0) {
      warn("the log is cut short in this line; all before it is read");
    }
  }

  private void take(String whole) throws IOException {
    String line = whole.trim();
    Row row = null;
    try {
      if (whole.length() > LONGEST_LINE) {
        throw new IllegalArgumentException("it is too long");
      } else if (line.startsWith(Row.PREFIX)) {
        row = Row.parse(line);
      } else if (line.startsWith(TAG)) {
        takeHistogram(line.substring(TAG.length()).split(",", 6));
      } else if (!line.isEmpty() && !line.startsWith("#") && !line.startsWith("\"")) {
        throw new IllegalArgumentException("neither a comment nor a histogram");
      }
    } catch (RuntimeException | DataFormatException damage) {
      if (recognized) {
        warn(
            "a damaged line is skipped: "
                + Objects.toString(damage.getMessage(), "it ends too early"));
      }
    }
    take(row);
    LogMemoryLimit.check(openBytes, file);
  }

  private void take(@Nullable Row row) throws IOException {
    if (row == null) {
      return;
    }
    if (row.kind == RowKind.LOG) {
      if (row.number("version") > SampleWriter.VERSION) {
        throw new IOException(
            file
                + ":"
                + lineNumber
                + ": log format "
                + row.number("version")
                + " needs a later Sluice; this one reads up to "
                + SampleWriter.VERSION);
      }
      recognized = true;
    } else if (row.kind == RowKind.INTERVAL && recognized) {
      close();
      open = new Sample(row.number("start"), row.number("end"), row.number("every"));
    } else if (open != null) {
      open.rows.add(row);
      openBytes += row.heapBytes();
    }
  }

  private void takeHistogram(String[] fields) throws DataFormatException {
    if (open == null || !withHistograms) {
      return;
    }
    if (fields.length != 5) {
      throw new IllegalArgumentException("a histogram has five fields");
    }
    HistogramTag tag = HistogramTag.parse(fields[0]);
    if (tag != null) {
      Histogram flat = histograms.decode(fields[4]);
      Histogram decoded = LogMemoryLimit.isAmple(openBytes) ? flat : HistogramDecoder.packed(flat);
      openBytes += LogMemoryLimit.bytesOf(tag, decoded);
      open.histograms.put(tag, decoded);
    }
  }

  private void close() throws IOException {
    if (open != null) {
      samples.accept(open);
      open = null;
      openBytes = 0;
    }
  }

  private void warn(String what) {
    if (++warned <= MOST_WARNINGS) {
      warnings.accept(
          file
              + ":"
              + lineNumber
              + ": "
              + what
              + (warned == MOST_WARNINGS ? " (no more are listed for this file)" : ""));
    }
  }
}
