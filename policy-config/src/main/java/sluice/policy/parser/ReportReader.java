package sluice.policy.parser;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.policy.model.ReportSettings;

/** Reads the {@code report} section. */
final class ReportReader {
  private static final Pattern HOST_AND_PORT =
      Pattern.compile("(?:([\\w.-]+)|\\[([\\p{XDigit}:.]+)\\]):(\\d+)");
  private static final String LOOPBACK = "127.0.0.1";
  private static final double SHORTEST_INTERVAL_SECONDS = 0.1;
  private static final double LONGEST_INTERVAL_SECONDS = 3600;
  private static final long SMALLEST_CAP_BYTES = 10_000;

  private ReportReader() {}

  static ReportSettings read(YamlValue value, Path mainFile) {
    YamlSection section = new YamlSection(value, "directory interval max-size http");
    YamlValue directory = section.get("directory");
    YamlValue http = section.get("http");
    return new ReportSettings(
        directory == null || isOff(directory)
            ? null
            : directory.as(mainFile::resolveSibling).toAbsolutePath(),
        section.parseOr(ReportSettings.NONE.intervalNanos, "interval", ReportReader::nanos),
        section.parseOr(ReportSettings.NONE.maxBytes, "max-size", ReportReader::cap),
        http == null || isOff(http) ? null : http.as(ReportReader::address));
  }

  private static boolean isOff(YamlValue value) {
    return value.text().matches(SettingReader.OFF);
  }

  private static long nanos(String text) {
    double seconds = UnitParser.seconds(text);
    if (seconds < SHORTEST_INTERVAL_SECONDS || seconds > LONGEST_INTERVAL_SECONDS) {
      throw new IllegalArgumentException("an interval is from 100 ms to 1 h");
    }
    return Math.round(seconds * 1e9);
  }

  private static long cap(String text) {
    long bytes = UnitParser.bytes(text);
    if (bytes < SMALLEST_CAP_BYTES) {
      throw new IllegalArgumentException("the logs need at least 10 KB");
    }
    return bytes;
  }

  private static InetSocketAddress address(String text) {
    if (text.matches("[+-]?\\d+(\\.0*)?")) {
      return InetSocketAddress.createUnresolved(LOOPBACK, port(text));
    }
    Matcher both = HOST_AND_PORT.matcher(text);
    if (!both.matches()) {
      throw new IllegalArgumentException(
          "write a port for loopback, as in 9404, or a host and port, as in \"0.0.0.0:9404\"");
    }
    return InetSocketAddress.createUnresolved(
        both.group(1) != null ? both.group(1) : both.group(2), port(both.group(3)));
  }

  private static int port(String text) {
    return UnitParser.wholeNumber(text, 1, 65_535);
  }
}
