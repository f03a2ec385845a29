package sluice.it.fleet;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;
import sluice.testbed.Relay;
import sluice.testbed.Reports;
import sluice.testbed.fleet.Sharer;

/**
 * Two applications share a rate. Their broker keeps the budget, and asks the agents for a password.
 */
class BudgetIT extends BrokerTest {
  @Test
  @Tag(Matrix.SLOW)
  void slicesFollowImportanceAndDemandAndFallBackToTheSafeShare(@TempDir Path folder)
      throws Exception {
    Broker broker =
        own(Matrix.broker().with("roles", "agents:fleet").with("passwords", "agents:open-sesame"));
    Path password = Files.writeString(folder.resolve("password"), "wrong\n");
    int[] ports = {Broker.freePort(), Broker.freePort()};
    try (Relay way = new Relay(broker.port("tcp"))) {
      String file =
          """
          capacity: {send: 300 KB/s}
          report: {http: %s}
          fleet:
            control: {url: "%s", user: agents, password-file: password}
            period: 200 ms
            budgets: {capacity: send, keeper: hub, members: {first: 5, second: 4}}
          """;
      broker
          .withAgent(
              "policy="
                  + Files.writeString(
                      folder.resolve("hub.yaml"), file.formatted("off", broker.url()))
                  + ",name=hub")
          .start();
      try (Jvm first =
              Sharer.launch(
                  Files.writeString(
                      folder.resolve("first.yaml"), file.formatted(ports[0], broker.url())),
                  "first",
                  broker.nativeUrl());
          Jvm second =
              Sharer.launch(
                  Files.writeString(
                      folder.resolve("second.yaml"), file.formatted(ports[1], way.url("tcp"))),
                  "second",
                  broker.nativeUrl())) {
        first.awaitLine("cannot reach the fleet's control topic", 0);
        awaitSlice(ports[0], 200_000, false);

        Files.writeString(password, "open-sesame\n");
        awaitSlice(ports[0], 200_000, true);
        awaitSlice(ports[1], 100_000, true);

        second.sendLine("pause");
        awaitSlice(ports[0], 295_000, true);

        way.cut();
        awaitSlice(ports[1], 100_000, false);
        awaitSlice(ports[0], 200_000, true);

        assertThat(first.awaitExit()).isZero();
        assertThat(second.awaitExit()).isZero();
        assertThat(Stream.concat(first.output().stream(), second.output().stream()))
            .noneMatch(line -> line.contains(" fault in"));
        assertThat(broker.sluiceLines()).noneMatch(line -> line.contains("a JMS client found"));
      }
    }
  }

  private static void awaitSlice(int port, double rate, boolean leased) {
    await()
        .atMost(30, SECONDS)
        .ignoreExceptions()
        .untilAsserted(
            () ->
                assertThat(Reports.metrics(port))
                    .hasEntrySatisfying(
                        "sluice_fleet_slice_bytes_per_second{link=\"(send)\"}",
                        slice -> assertThat(slice).isCloseTo(rate, within(10.0)))
                    .containsEntry(
                        "sluice_fleet_slice_leased{link=\"(send)\"}", leased ? 1.0 : 0.0));
  }
}
