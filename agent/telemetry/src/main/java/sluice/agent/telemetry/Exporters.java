package sluice.agent.telemetry;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static sluice.agent.text.FailureMessages.reasonOf;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.log.LogFolder;
import sluice.agent.telemetry.run.LiveRun;
import sluice.agent.telemetry.sample.AgentHealth;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.Sampler;
import sluice.policy.model.ReportSettings;

/**
 * Runs the log writer and the web server that the policy file asks for. Only the telemetry thread
 * uses it.
 */
final class Exporters {
  private static final long RETRY_MILLIS = 5000;

  private final Sampler sampler;
  private final AgentHealth health;
  private final TelemetryErrors errors;
  private @Nullable LogFolder logs;
  private @Nullable LiveReport liveReport;
  private ReportSettings settings = ReportSettings.NONE;
  private long dueMillis;

  /** When the live page needs its next sample, if no interval ends before. */
  private long observationDueMillis;

  /** The sample at which the logs' next interval starts. It stays while they cannot be written. */
  private Sample logged;

  Exporters(Sampler sampler, AgentHealth health, TelemetryErrors errors) {
    this.sampler = sampler;
    this.health = health;
    this.errors = errors;
    logged = sampler.empty();
  }

  /**
   * Follows the policy file, and reports an interval that is over. Returns the nanoseconds to
   * sleep.
   */
  long step() {
    ReportSettings wanted = health.policy().report;
    if (wanted != settings) {
      adopt(wanted);
    }
    openLiveReport();
    if (!settings.hasOutput()) {
      return Long.MAX_VALUE;
    }
    if (sampler.nowMillis() >= dueMillis) {
      scheduleNext();
      report(sampler.everything());
      observationDueMillis =
          dueMillis - NANOSECONDS.toMillis(settings.intervalNanos) + LiveRun.RECENT_MILLIS;
    } else if (liveReport != null && sampler.nowMillis() >= observationDueMillis) {
      observationDueMillis = sampler.nowMillis() + LiveRun.RECENT_MILLIS;
      liveReport.observe();
    }
    long nextMillis = liveReport == null ? dueMillis : Math.min(dueMillis, observationDueMillis);
    return MILLISECONDS.toNanos(
        Math.min(
            nextMillis - sampler.nowMillis(),
            settings.http != null && liveReport == null ? RETRY_MILLIS : Long.MAX_VALUE));
  }

  /** Logs what is left of the interval. */
  void close() {
    adopt(health.policy().report);
    adopt(ReportSettings.NONE);
  }

  private void adopt(ReportSettings wanted) {
    if (logs != null && !logs.directory.equals(wanted.directory)) {
      report(sampler.counted());
      try {
        logs.close();
      } catch (IOException failure) {
        errors.note("logs", "cannot close the log in " + logs.directory + ": " + reasonOf(failure));
      }
      logs = null;
    }
    if (liveReport != null && !liveReport.address.equals(wanted.http)) {
      liveReport.close();
      liveReport = null;
    }
    if (!Objects.equals(wanted.http, settings.http)) {
      errors.forget("http");
    }
    if (!Objects.equals(wanted.directory, settings.directory)) {
      errors.forget("logs");
    }
    boolean keepsPace = settings.hasOutput() && wanted.intervalNanos == settings.intervalNanos;
    logs = logs != null || wanted.directory == null ? logs : new LogFolder(wanted.directory);
    settings = wanted;
    if (!keepsPace) {
      scheduleNext();
    }
  }

  /** Ends intervals on whole multiples of their length, so that those of several JVMs line up. */
  private void scheduleNext() {
    long every = NANOSECONDS.toMillis(settings.intervalNanos);
    dueMillis = (sampler.nowMillis() / every + 1) * every;
  }

  private void openLiveReport() {
    InetSocketAddress address = settings.http;
    if (address != null && liveReport == null) {
      String where = address.getHostString() + ":" + address.getPort();
      try {
        LiveReport opened = new LiveReport(address, sampler, errors::fault);
        observationDueMillis = sampler.nowMillis() + LiveRun.RECENT_MILLIS;
        opened.start();
        liveReport = opened;
        errors.over("http", "metrics are now served on " + where);
      } catch (IOException | LinkageError failure) {
        errors.note(
            "http",
            "cannot serve metrics on "
                + where
                + ": "
                + reasonOf(failure)
                + " -- traffic is governed all the same, and the port is tried again");
      }
    }
  }

  private void report(Sample now) {
    if (liveReport != null) {
      liveReport.endInterval(now);
    }
    if (logs != null) {
      try {
        logs.append(now.since(logged), settings.maxBytes);
        logged = now;
        errors.over("logs", "logs are written to " + logs.directory + " again");
      } catch (IOException | UncheckedIOException failure) {
        errors.note(
            "logs",
            "cannot write logs to "
                + logs.directory
                + ": "
                + reasonOf(failure)
                + " -- traffic is governed all the same, and the figures are kept for the next try");
      }
    }
  }
}
