package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.tools.attach.VirtualMachine;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.StreamSupport;
import javax.management.MBeanServerConnection;
import javax.management.Notification;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Jmx;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Reports;
import sluice.testbed.ThinLink;

/** The control loops in a broker, and what they report. */
@Tag(Matrix.SLOW)
class RegulationIT extends BrokerTest {
  private static final String CAP = "sluice_subscriber_cap{cap=\"subscribers\"}";

  private int port;

  private Broker startWith(String policy) throws Exception {
    port = Broker.freePort();
    return start(
        Matrix.broker()
            .withPolicy(
                policy + "\nreport: {directory: logs, interval: 200 ms, http: " + port + "}"));
  }

  private void awaitMetric(String name, Predicate<Double> holds) {
    await(name)
        .atMost(Duration.ofSeconds(60))
        .ignoreExceptions()
        .until(() -> Reports.metrics(port).get(name), holds);
  }

  private static List<JsonNode> decisions(Broker broker, String type) throws Exception {
    return StreamSupport.stream(
            Reports.json("report", broker.logs().toString()).path("decisions").spliterator(), false)
        .filter(decision -> decision.path("type").asText().equals(type))
        .toList();
  }

  @Test
  void aLinksRateIsFoundAndFollowedAndNothingIsLost() throws Exception {
    Broker broker = startWith("links: {far: {when: {user: far*}, dispatch: auto}}");
    String rate = "sluice_link_rate_bytes_per_second{link=\"far\"}";
    try (ThinLink link = new ThinLink(broker.port("tcp"), 500_000)) {
      List<Inbox> inboxes = new ArrayList<>();
      for (int i = 0; i < 4; i++) {
        inboxes.add(
            Inbox.of(clients.consumer(broker.nativeUrl(link.port()), "far" + i, "topic://bulk")));
      }
      Traffic.send(
          clients.session(broker.nativeUrl(), null), "topic://bulk", 2000, 4000, NON_PERSISTENT);
      awaitMetric(rate, found -> found > 400_000 && found < 600_000);
      link.changeRate(150_000);
      awaitMetric(rate, found -> found > 100_000 && found < 200_000);
      link.changeRate(Double.POSITIVE_INFINITY);
      inboxes.forEach(inbox -> inbox.awaitAll(2000));
      clients.close();
    }
    assertThat(decisions(broker, "rate"))
        .anyMatch(decision -> decision.at("/inputs/queue-ms").asDouble() > 0);
  }

  @Test
  void aTargetTakesShareAndSaysWhenThatIsNotEnough() throws Exception {
    Broker broker =
        startWith(
            "capacity: {dispatch: 100 KB/s}\npolicies: [{name: orders, when: {queue: orders}, target: {p99: 100 ms}}, {when: {queue: bulk}, importance: 3}]");
    Inbox orders = Inbox.of(clients.consumer(broker.nativeUrl(), null, "queue://orders"));
    Inbox bulk = Inbox.of(clients.consumer(broker.nativeUrl(), null, "queue://bulk"));
    Traffic.send(
        clients.session(broker.nativeUrl(), null),
        "queue://orders,queue://bulk",
        2000,
        1000,
        NON_PERSISTENT);
    awaitMetric("sluice_target_boost{policy=\"orders\"}", boost -> boost == 1024);
    int ordersBefore = orders.size();
    int bulkBefore = bulk.size();
    orders.awaitAtLeast(ordersBefore + 200);
    assertThat(bulk.size() - bulkBefore).as("its weight would give it 100").isLessThan(30);
    broker.jvm().awaitLine("the target of policy 'orders' is out of reach", 0);
    assertThat(Reports.text("status", broker.jvm().pid())).contains(": working", "out of reach");
    assertThat(decisions(broker, "boost"))
        .anyMatch(decision -> decision.at("/inputs/late").asInt() > 0);
  }

  @Test
  void theCapFallsOnlyUnderOverloadAndRaisesTheScaleOutSignal() throws Exception {
    Broker broker =
        startWith(
            """
    capacity: {dispatch: 200 KB/s}
    subscribers: {max: 20, control: {target: 50/s, period: 300 ms}}
    conditions: {crowded: {metric: scale-out}}
    policies: [{when: {queue: extras, condition: crowded}, importance: low}]""");
    VirtualMachine jvm = VirtualMachine.attach(broker.jvm().pid());
    try (JMXConnector connector = Jmx.connect(jvm)) {
      MBeanServerConnection beans = connector.getMBeanServerConnection();
      ObjectName cap = new ObjectName("sluice:type=Cap,name=\"subscribers\"");
      await().until(() -> beans.isRegistered(cap));
      List<Notification> heard = new CopyOnWriteArrayList<>();
      beans.addNotificationListener(
          new ObjectName("sluice:type=Agent"), (signal, unused) -> heard.add(signal), null, null);
      List<Inbox> inboxes = new ArrayList<>();
      for (int i = 0; i < 8; i++) {
        inboxes.add(Inbox.of(clients.consumer(broker.nativeUrl(), null, "topic://news")));
      }
      Traffic.send(
          clients.session(broker.nativeUrl(), null), "topic://news", 150, 1000, NON_PERSISTENT);
      awaitMetric(CAP, now -> now < 8);
      assertThatThrownBy(() -> clients.consumer(broker.nativeUrl(), null, "topic://news"))
          .hasMessageContaining("subscriber cap");
      broker.jvm().awaitLine("condition 'crowded' holds", 0);
      await()
          .until(
              () ->
                  heard.stream()
                      .anyMatch(
                          signal ->
                              signal.getType().equals("sluice.scale-out")
                                  && signal.getUserData().equals(true)));
      inboxes.forEach(inbox -> inbox.awaitAll(150));
      awaitMetric(CAP, now -> now == 20);
      awaitMetric("sluice_scale_out{cap=\"subscribers\"}", on -> on == 0);
      assertThat(beans.getAttribute(cap, "Refused")).isEqualTo(1L);
    } finally {
      jvm.detach();
    }
    assertThat(decisions(broker, "cap"))
        .anyMatch(decision -> decision.at("/inputs/pipe-load").asInt() == 1);
  }
}
