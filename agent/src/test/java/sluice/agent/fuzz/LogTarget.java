package sluice.agent.fuzz;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Pattern;
import java.util.zip.DeflaterOutputStream;
import sluice.agent.cli.view.RunView;
import sluice.agent.simulator.ObservedLoad;
import sluice.agent.telemetry.run.ReportPage;
import sluice.agent.telemetry.run.Run;

/**
 * Reads a log, and builds all that {@code report} and {@code plan} do from it. No mutation would
 * pass a histogram's checksum, so hexadecimal digits after a {@code ~} are compressed here.
 */
public final class LogTarget {
  private static final Pattern PLAIN_HISTOGRAM = Pattern.compile("~((?:\\p{XDigit}{2})++)");
  private static final int COMPRESSED_COOKIE = 0x1c849314;
  private static final Path FILE = temporaryFile();

  private LogTarget() {}

  public static void fuzzerTestOneInput(byte[] input) throws IOException {
    accepts(input);
  }

  static boolean accepts(byte[] input) throws IOException {
    Files.writeString(
        FILE,
        PLAIN_HISTOGRAM
            .matcher(new String(input, ISO_8859_1))
            .replaceAll(found -> compressed(HexFormat.of().parseHex(found.group(1)))),
        ISO_8859_1);
    try {
      Run run = Run.read(List.of(FILE));
      RunView view = new RunView(run, run);
      if (view.text().chars().anyMatch(c -> c != '\n' && Character.isISOControl(c))) {
        throw new AssertionError("a log can put a control character on the terminal");
      }
      if (view.json().toString().contains("<") || ReportPage.liveData(run).contains("<")) {
        throw new AssertionError("a log can put markup in the page");
      }
      return !ObservedLoad.of(run).isEmpty() && run.warnings.isEmpty();
    } catch (IOException refusal) {
      if (!refusal.getMessage().startsWith(FILE.toString())) {
        throw new AssertionError("a refusal names the log", refusal);
      }
      return false;
    }
  }

  private static String compressed(byte[] histogram) {
    ByteArrayOutputStream packed = new ByteArrayOutputStream();
    try (DeflaterOutputStream out = new DeflaterOutputStream(packed)) {
      out.write(histogram);
    } catch (IOException impossible) {
      throw new AssertionError(impossible);
    }
    return Base64.getEncoder()
        .encodeToString(
            ByteBuffer.allocate(8 + packed.size())
                .putInt(COMPRESSED_COOKIE)
                .putInt(packed.size())
                .put(packed.toByteArray())
                .array());
  }

  private static Path temporaryFile() {
    try {
      Path file = Files.createTempFile("sluice-fuzz", ".hlog");
      file.toFile().deleteOnExit();
      return file;
    } catch (IOException failure) {
      throw new UncheckedIOException(failure);
    }
  }
}
