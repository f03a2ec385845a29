package sluice.policy.model;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.net.InetSocketAddress;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;

/** The {@code report} section: where measurements are logged and served. Immutable. */
public final class ReportSettings {
  public static final ReportSettings NONE =
      new ReportSettings(null, SECONDS.toNanos(5), 100_000_000, null);

  /** Null if no log is written. */
  public final @Nullable Path directory;

  public final long intervalNanos;

  /** The most that the logs of one kind of JVM take together. */
  public final long maxBytes;

  /** The address to serve HTTP on, not yet resolved. Null if no socket opens. */
  public final @Nullable InetSocketAddress http;

  public ReportSettings(
      @Nullable Path directory,
      long intervalNanos,
      long maxBytes,
      @Nullable InetSocketAddress http) {
    this.directory = directory;
    this.intervalNanos = intervalNanos;
    this.maxBytes = maxBytes;
    this.http = http;
  }

  public boolean hasOutput() {
    return directory != null || http != null;
  }
}
