package sluice.agent.telemetry.log;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.Closeable;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.sample.Holds;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.SampleWriter;
import sluice.agent.text.NumberFormats;
import sluice.enforcement.metrics.JvmRole;

/**
 * Writes one JVM's intervals to rotating logs. The size limit counts the logs of JVMs with the same
 * role and name, so a tool that shares the folder never displaces a broker's. Not thread-safe.
 */
public final class LogFolder implements Closeable {
  private static final int FILES_IN_CAP = 10;
  private static final int DESTINATIONS_LOGGED = 10;
  private static final int HOLDS_LOGGED = 5;
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("yyyyMMdd'T'HHmmss.SSS'Z'", Locale.ROOT).withZone(ZoneOffset.UTC);

  /**
   * Written at the top of a file, and again when one of them changes. A rate that is found goes in
   * every interval.
   */
  private static final Set<RowKind> STANDING =
      EnumSet.of(
          RowKind.JVM,
          RowKind.STATUS,
          RowKind.PROVIDER,
          RowKind.DECLARED,
          RowKind.PIPE,
          RowKind.MEMBER);

  private static final Set<RowKind> RUNNING =
      EnumSet.of(
          RowKind.POLICY,
          RowKind.CLASS,
          RowKind.MARK,
          RowKind.CAP,
          RowKind.TARGET,
          RowKind.HANDLERS,
          RowKind.DECISION,
          RowKind.FLEET,
          RowKind.BROKER,
          RowKind.CONNECTION,
          RowKind.PLAN,
          RowKind.SLICE,
          RowKind.LIMIT);

  public final Path directory;
  private @Nullable LogFile current;
  private String standingWritten = "";

  public LogFolder(Path directory) {
    this.directory = directory;
  }

  /**
   * Whether a row holds for the later intervals of its log too, until one has a {@code jvm} row.
   */
  public static boolean isStanding(Row row) {
    return STANDING.contains(row.kind) && !row.is("found");
  }

  /** If it throws, nothing of the interval was written. */
  public void append(Sample interval, long maxBytes) throws IOException {
    String owner = ownerOf(interval);
    String standing =
        interval.rows.stream()
            .filter(LogFolder::isStanding)
            .map(LogFolder::storedPart)
            .map(Row::toString)
            .collect(Collectors.joining());
    byte[] bytes =
        current == null
            ? null
            : bytes(
                SampleWriter.block(
                    stored(interval, !standing.equals(standingWritten)), current.baseMillis));
    if (current == null
        || bytes == null
        || current.size() + bytes.length > maxBytes / FILES_IN_CAP
        || !Files.exists(current.path)) {
      close();
      long base = interval.startMillis;
      bytes = bytes(SampleWriter.header(base) + SampleWriter.block(stored(interval, true), base));
      if (bytes.length > maxBytes) {
        throw new IOException(
            "one interval takes " + NumberFormats.bytes(bytes.length) + ", more than max-size");
      }
      Files.createDirectories(directory);
      // The rest of the file's share is made free now, so that the folder is listed once a file.
      trim(owner, maxBytes - Math.max(bytes.length, maxBytes / FILES_IN_CAP));
      current =
          new LogFile(
              directory.resolve(
                  owner
                      + "-"
                      + STAMP.format(Instant.ofEpochMilli(interval.endMillis))
                      + "-"
                      + interval.one(RowKind.JVM).text("pid")
                      + ".hlog"),
              base);
    }
    try {
      current.append(bytes);
      standingWritten = standing;
    } finally {
      if (current.size() == 0) {
        close();
      }
    }
  }

  @Override
  public void close() throws IOException {
    LogFile ending = current;
    current = null;
    if (ending != null) {
      ending.close();
    }
  }

  private static Sample stored(Sample interval, boolean withStanding) {
    Sample stored = new Sample(interval.startMillis, interval.endMillis, interval.everyMillis);
    interval.rows.stream()
        .filter(
            row ->
                RUNNING.contains(row.kind)
                    || row.is("found")
                    || (withStanding && STANDING.contains(row.kind)))
        .map(LogFolder::storedPart)
        .forEach(stored.rows::add);
    Holds.worstByPolicies(interval).limit(HOLDS_LOGGED).forEach(stored.rows::add);
    interval.busiest(RowKind.DESTINATION).limit(DESTINATIONS_LOGGED).forEach(stored.rows::add);
    stored.histograms.putAll(interval.histograms);
    return stored;
  }

  /** Of the status, a log keeps only what changes how its figures are to be read. */
  private static Row storedPart(Row row) {
    return row.kind == RowKind.STATUS
        ? new Row(row.kind).put("mode", row.text("mode")).put("rejected", row.is("rejected"))
        : row;
  }

  private static String ownerOf(Sample interval) {
    boolean broker =
        interval.all(RowKind.PROVIDER).stream()
            .anyMatch(row -> row.side().equals(JvmRole.BROKER.toString()));
    String name = interval.one(RowKind.JVM).name().replaceAll("[^A-Za-z0-9_-]", "_");
    return (broker ? JvmRole.BROKER : JvmRole.APPLICATION)
        + (name.isEmpty() ? "" : "-" + name.substring(0, Math.min(name.length(), 64)));
  }

  /** Deletes the owner's oldest logs until the rest take at most so much. */
  private void trim(String owner, long keptBytes) throws IOException {
    Pattern owned = Pattern.compile(Pattern.quote(owner) + "-\\d{8}T\\d{6}\\.\\d{3}Z-\\d+\\.hlog");
    List<Path> newestFirst;
    try (Stream<Path> all = Files.list(directory)) {
      newestFirst =
          all.filter(path -> owned.matcher(path.getFileName().toString()).matches())
              .sorted(Comparator.reverseOrder())
              .collect(Collectors.toList());
    }
    long total = 0;
    for (Path path : newestFirst) {
      total += path.toFile().length();
      if (total > keptBytes && !LogFile.isInUse(path)) {
        Files.deleteIfExists(path);
      }
    }
  }

  private static byte[] bytes(String text) {
    return text.getBytes(UTF_8);
  }
}
