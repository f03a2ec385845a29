package sluice.agent.telemetry.sample;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.io.UnsupportedEncodingException;
import java.util.function.Consumer;
import org.HdrHistogram.Histogram;
import org.HdrHistogram.HistogramLogWriter;

/** Writes samples in HdrHistogram's interval log format, with the rows as comments. */
public final class SampleWriter {
  public static final int VERSION = 1;

  private static final double NANOS_PER_MILLI = 1e6;

  private SampleWriter() {}

  /** Opens a log whose times count from the base. */
  public static String header(long baseMillis) {
    return print(
        out -> {
          HistogramLogWriter writer = new HistogramLogWriter(out);
          writer.outputLogFormatVersion();
          out.println(new Row(RowKind.LOG).put("version", VERSION));
          writer.outputStartTime(baseMillis);
          writer.outputBaseTime(baseMillis);
          writer.outputLegend();
        });
  }

  public static String block(Sample sample, long baseMillis) {
    return print(
        out -> {
          out.println(
              new Row(RowKind.INTERVAL)
                  .put("start", sample.startMillis)
                  .put("end", sample.endMillis)
                  .put("every", sample.everyMillis));
          sample.rows.forEach(out::println);
          HistogramLogWriter writer = new HistogramLogWriter(out);
          sample.histograms.forEach(
              (tag, shared) -> {
                Histogram nanos = shared.copy();
                nanos.setTag(tag.toString());
                writer.outputIntervalHistogram(
                    (sample.startMillis - baseMillis) / 1000.0,
                    (sample.endMillis - baseMillis) / 1000.0,
                    nanos,
                    NANOS_PER_MILLI);
              });
        });
  }

  /** A log of just that sample. */
  public static String of(Sample sample) {
    return header(sample.startMillis) + block(sample, sample.startMillis);
  }

  private static String print(Consumer<PrintStream> printer) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try (PrintStream out = new PrintStream(bytes, false, "UTF-8")) {
      printer.accept(out);
      out.flush();
      return bytes.toString("UTF-8");
    } catch (UnsupportedEncodingException impossible) {
      throw new AssertionError(impossible);
    }
  }
}
