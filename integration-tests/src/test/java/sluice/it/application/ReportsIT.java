package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Reports;

/** What an application's agent counts and times. */
class ReportsIT extends ApplicationTest {
  @ParameterizedTest
  @EnumSource
  void everyStageOfAMessageIsTimed(Provider provider) throws Exception {
    int port = Broker.freePort();
    policy(
        """
        report: {http: %d}
        capacity: {handlers: 1, send: 10 MB/s}
        policies:
          - {name: $, when: {queue: $.jobs}, importance: high}
          - {name: $ tried, when: {queue: $.jobs, operation: publish}, limit: {rate: 1/h}, mode: observe}
          - {name: $ strict, when: {queue: $.rare}, limit: {rate: 1/h, max-wait: 1 ms}}
        """
            .formatted(port));
    AtomicInteger handled = new AtomicInteger();
    listen(connect(provider.factory()), "jobs", (session, message) -> handled.incrementAndGet());
    fill(provider, "jobs", 20);
    assertThatThrownBy(() -> fill(provider, "rare", 2)).isInstanceOf(JMSException.class);
    await().until(() -> handled.get() == 20);

    await()
        .ignoreExceptions()
        .untilAsserted(
            () -> {
              JsonNode run = Reports.parse(Reports.get(port, "/data.json")).at("/runs/0");
              JsonNode jobs = Reports.policy(run, "application", prefix);
              assertThat(
                      List.of(
                          "/counts/sent",
                          "/counts/delivered",
                          "/stages/sending/count",
                          "/stages/waiting/count",
                          "/stages/handling/count",
                          "/stages/end-to-end/count"))
                  .allSatisfy(
                      figure -> assertThat(jobs.at(figure).asInt()).as(figure).isEqualTo(20));
              assertThat(
                      Reports.policy(run, "application", prefix + " tried")
                          .at("/counts/would-delay")
                          .asInt())
                  .isEqualTo(19);
              assertThat(
                      Reports.policy(run, "application", prefix + " strict")
                          .at("/counts/refused")
                          .asInt())
                  .isEqualTo(1);
            });
  }

  @ParameterizedTest
  @EnumSource
  @Tag(Matrix.SLOW)
  void anObservedMaxDelayTellsRefusalsFromDrops(Provider provider) throws Exception {
    int port = Broker.freePort();
    policy(
        """
        mode: observe
        report: {http: %d}
        policies:
          - {name: $, when: {queue: $.jobs, operation: publish}, limit: {rate: 1/h}, max-delay: 1 ms}
        """
            .formatted(port));
    Session session = session(provider);
    // A shadow's time is looked at when the next message comes.
    await()
        .ignoreExceptions()
        .until(
            () ->
                wouldHave(session, port, DeliveryMode.PERSISTENT).get("would-refuse").asInt() > 0);
    assertThat(wouldHave(session, port, DeliveryMode.PERSISTENT).get("would-drop").asInt())
        .isZero();
    await()
        .until(
            () ->
                wouldHave(session, port, DeliveryMode.NON_PERSISTENT).get("would-drop").asInt()
                    > 0);
  }

  private JsonNode wouldHave(Session session, int port, int deliveryMode) throws Exception {
    Traffic.send(session, "queue://" + prefix + ".jobs", 1, 100, deliveryMode);
    return Reports.policy(
            Reports.parse(Reports.get(port, "/data.json")).at("/runs/0"), "application", prefix)
        .path("counts");
  }
}
