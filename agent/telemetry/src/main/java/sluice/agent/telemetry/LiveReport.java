package sluice.agent.telemetry;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import sluice.agent.telemetry.http.PrometheusMetrics;
import sluice.agent.telemetry.http.WebServer;
import sluice.agent.telemetry.run.LiveRun;
import sluice.agent.telemetry.run.ReportPage;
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
  private final LiveRun run;

  LiveReport(InetSocketAddress address, Sampler sampler, Consumer<Throwable> onFault)
      throws IOException {
    this.address = address;
    this.sampler = sampler;
    run = new LiveRun(sampler.counted());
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

  void endInterval(Sample now) {
    run.endInterval(now);
  }

  /** Keeps the page's figures of "now" recent while a long interval lasts. */
  void observe() {
    run.observe(sampler.everything());
  }

  void close() {
    server.stop();
  }

  private String data() {
    return run.data(sampler.everything());
  }
}
