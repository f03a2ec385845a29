package sluice.agent.telemetry;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collections;
import java.util.function.Consumer;
import sluice.agent.telemetry.http.PrometheusMetrics;
import sluice.agent.telemetry.http.WebServer;
import sluice.agent.telemetry.run.ReportPage;
import sluice.agent.telemetry.run.Run;
import sluice.agent.telemetry.run.Timeline;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.telemetry.sample.Sampler;

/**
 * Serves the live report page and the Prometheus metrics at the address of {@code report.http}. One
 * thread opens, feeds and closes it.
 */
final class LiveReport {
  final InetSocketAddress address;
  private final Sampler sampler;
  private final WebServer server;
  private Timeline timeline;

  LiveReport(
      InetSocketAddress address, long everyMillis, Sampler sampler, Consumer<Throwable> onFault)
      throws IOException {
    this.address = address;
    this.sampler = sampler;
    timeline = new Timeline(sampler.nowMillis(), sampler.nowMillis(), everyMillis);
    server =
        new WebServer(
            new InetSocketAddress(
                InetAddress.getByName(address.getHostString()), address.getPort()),
            onFault);
  }

  void start() {
    server
        .serve(
            "/metrics",
            PrometheusMetrics.CONTENT_TYPE,
            () -> PrometheusMetrics.of(sampler.everything()))
        .serve("/", "text/html; charset=utf-8", () -> ReportPage.live(data()))
        .serve("/data.json", "application/json", this::data)
        .start();
  }

  synchronized void add(Sample interval) {
    if (!timeline.hasSlotsOf(interval.everyMillis)) {
      timeline = new Timeline(interval.startMillis, interval.startMillis, interval.everyMillis);
    }
    timeline.add(interval);
  }

  void close() {
    server.stop();
  }

  private String data() {
    Sample now = sampler.everything();
    synchronized (this) {
      return ReportPage.liveData(new Run("", now, timeline, Collections.emptyList()));
    }
  }
}
