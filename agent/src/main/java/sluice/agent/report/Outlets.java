package sluice.agent.report;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static sluice.agent.text.Failures.reasonOf;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.agent.report.log.LogFolder;
import sluice.agent.report.sample.Health;
import sluice.agent.report.sample.Sample;
import sluice.agent.report.sample.Sampler;
import sluice.policy.model.Report;

/** The logs and the web server that the policy file asks for. Only the report's thread uses it. */
final class Outlets {
  private static final long RETRY_MILLIS = 5000;

  private final Sampler sampler;
  private final Health health;
  private final Troubles troubles;
  private @Nullable LogFolder logs;
  private @Nullable Website site;
  private Report settings = Report.NONE;
  private long dueMillis;

  /**
   * Where the next interval of each starts. That of the logs stays while they cannot be written.
   */
  private Sample logged;

  private Sample shown;

  Outlets(Sampler sampler, Health health, Troubles troubles) {
    this.sampler = sampler;
    this.health = health;
    this.troubles = troubles;
    logged = sampler.empty();
    shown = logged;
  }

  /**
   * Follows the policy file, and reports an interval that is over. Returns the nanoseconds to
   * sleep.
   */
  long step() {
    Report wanted = health.policy().report;
    if (wanted != settings) {
      adopt(wanted);
    }
    openSite();
    if (!settings.hasOutlet()) {
      return Long.MAX_VALUE;
    }
    if (sampler.nowMillis() >= dueMillis) {
      scheduleNext();
      report(sampler.everything());
    }
    return MILLISECONDS.toNanos(
        Math.min(
            dueMillis - sampler.nowMillis(),
            settings.http != null && site == null ? RETRY_MILLIS : Long.MAX_VALUE));
  }

  /** Logs what is left of the interval. */
  void close() {
    adopt(health.policy().report);
    adopt(Report.NONE);
  }

  private void adopt(Report wanted) {
    if (logs != null && !logs.directory.equals(wanted.directory)) {
      report(sampler.counted());
      try {
        logs.close();
      } catch (IOException failure) {
        troubles.note(
            "logs", "cannot close the log in " + logs.directory + ": " + reasonOf(failure));
      }
      logs = null;
    }
    if (site != null && !site.address.equals(wanted.http)) {
      site.close();
      site = null;
    }
    if (!Objects.equals(wanted.http, settings.http)) {
      troubles.forget("http");
    }
    if (!Objects.equals(wanted.directory, settings.directory)) {
      troubles.forget("logs");
    }
    boolean keepsPace = settings.hasOutlet() && wanted.intervalNanos == settings.intervalNanos;
    logs = logs != null || wanted.directory == null ? logs : new LogFolder(wanted.directory);
    settings = wanted;
    if (!keepsPace) {
      scheduleNext();
    }
  }

  /** On whole multiples, so that the intervals of several JVMs line up. */
  private void scheduleNext() {
    long every = NANOSECONDS.toMillis(settings.intervalNanos);
    dueMillis = (sampler.nowMillis() / every + 1) * every;
  }

  private void openSite() {
    InetSocketAddress address = settings.http;
    if (address != null && site == null) {
      String where = address.getHostString() + ":" + address.getPort();
      try {
        Website opened =
            new Website(
                address, NANOSECONDS.toMillis(settings.intervalNanos), sampler, troubles::fault);
        shown = sampler.counted();
        opened.start();
        site = opened;
        troubles.over("http", "metrics are now served on " + where);
      } catch (IOException | LinkageError failure) {
        troubles.note(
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
    if (site != null) {
      site.add(now.since(shown));
      shown = now;
    }
    if (logs != null) {
      try {
        logs.append(now.since(logged), settings.maxBytes);
        logged = now;
        troubles.over("logs", "logs are written to " + logs.directory + " again");
      } catch (IOException | UncheckedIOException failure) {
        troubles.note(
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
