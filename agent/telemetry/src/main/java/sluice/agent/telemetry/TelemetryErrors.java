package sluice.agent.telemetry;

import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import sluice.agent.telemetry.sample.AgentHealth;

/**
 * Records failures of telemetry itself: {@code status} shows each while it lasts, and they are
 * logged sparingly.
 */
final class TelemetryErrors {
  /** A disk that is nearly full could otherwise fill it with these lines. */
  private static final int MOST_LINES = 20;

  private final AgentHealth health;
  private final Consumer<String> log;
  private final AtomicInteger lines = new AtomicInteger();

  TelemetryErrors(AgentHealth health, Consumer<String> log) {
    this.health = health;
    this.log = log;
  }

  void note(String exporter, String inWords) {
    if (health.trouble(exporter, inWords)) {
      say(inWords);
    }
  }

  /** Clears an exporter's error, and logs the text only if there was one. */
  void over(String exporter, String inWords) {
    if (health.trouble(exporter, null)) {
      say(inWords);
    }
  }

  void forget(String exporter) {
    health.trouble(exporter, null);
  }

  void fault(Throwable fault) {
    note("fault", "fault in reporting; traffic is governed all the same: " + fault);
  }

  private void say(String line) {
    if (lines.get() < MOST_LINES) {
      lines.incrementAndGet();
      log.accept(line);
    }
  }
}
