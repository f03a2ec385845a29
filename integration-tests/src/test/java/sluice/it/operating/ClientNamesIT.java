package sluice.it.operating;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static sluice.it.support.Traffic.send;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.MqttConnectOptions;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Reports;

/** Policies that name destinations as clients do, with {@code explain} beside the broker. */
class ClientNamesIT extends BrokerTest {
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker =
        share(
            Matrix.broker()
                .listen("mqtt")
                .listen("stomp")
                .withPolicy(
                    """
            policies:
              - {name: mqtt, when: {topic: site/+/alarm}, limit: {rate: 1/h}}
              - {name: stomp, when: {queue: /queue/jobs}, limit: {rate: 1/h}}
              - {name: fqqn, when: {queue: "orders::audit"}, limit: {rate: 1/h}}
            """));
  }

  private List<String> explained(String option, String name) throws Exception {
    return Reports.json("explain", broker.policyFile().toString(), option, name)
        .path("matched")
        .findValuesAsText("name");
  }

  @Test
  void anMqttFilter() throws Exception {
    Inbox alarms = new Inbox();
    Inbox readings = new Inbox();
    AutoCloseable first = Protocol.MQTT.subscribe(broker.port("mqtt"), "site/+/alarm", alarms);
    AutoCloseable second = Protocol.MQTT.subscribe(broker.port("mqtt"), "site/+/level", readings);
    try (first;
        second;
        MqttClient device =
            new MqttClient(
                "tcp://127.0.0.1:" + broker.port("mqtt"), "device", new MemoryPersistence())) {
      // The client counts a publish as in flight for a moment after it has returned.
      MqttConnectOptions options = new MqttConnectOptions();
      options.setMaxInflight(20);
      device.connect(options);
      for (int i = 0; i < 10; i++) {
        device.publish("site/a/alarm", Traffic.body(i, 100), 1, false);
        device.publish("site/a/level", Traffic.body(i, 100), 1, false);
      }
      device.disconnect();

      readings.awaitAll(10);
      assertThat(explained("--topic", "site/a/alarm")).containsExactly("mqtt");
      alarms.awaitAll(1);
    }
  }

  @Test
  void aStompPrefix() throws Exception {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), broker.port("stomp"))) {
      socket.setSoTimeout((int) Traffic.PATIENCE_MILLIS);
      BufferedReader frames =
          new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      socket.getOutputStream().write("CONNECT\naccept-version:1.2\nhost:x\n\n\0".getBytes(UTF_8));
      assertThat(frames.readLine()).isEqualTo("CONNECTED");
      String subscribe = "SUBSCRIBE\nid:%1$s\ndestination:/queue/%1$s\n\n\0";
      String send = "SEND\ndestination:/queue/%1$s\n\nfor %1$s\n\0";
      socket
          .getOutputStream()
          .write(
              (subscribe.formatted("jobs")
                      + subscribe.formatted("free")
                      + (send.formatted("jobs") + send.formatted("free")).repeat(10))
                  .getBytes(UTF_8));

      List<String> lines = new ArrayList<>();
      while (Collections.frequency(lines, "for free") < 10 || !lines.contains("for jobs")) {
        lines.add(requireNonNull(frames.readLine()));
      }
      assertThat(lines).containsOnlyOnce("for jobs");
      assertThat(explained("--destination", "/queue/jobs")).containsExactly("stomp");
    }
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  void oneQueueOfAnAddress() throws Exception {
    assumeTrue(Matrix.kind().isArtemis());
    Inbox audit = Inbox.of(clients.session(broker.nativeUrl(), null), "topic://orders::audit");
    Inbox billing = Inbox.of(clients.session(broker.nativeUrl(), null), "topic://orders::billing");
    send(clients.session(broker.nativeUrl(), null), "topic://orders", 10);

    billing.awaitAll(10);
    assertThat(explained("--queue", "orders::audit")).containsExactly("fqqn");
    audit.awaitAll(1);
  }

  @Test
  @Tag(Matrix.ARTEMIS)
  @Tag(Matrix.SLOW)
  void theBrokersOwnWildcardSyntax() throws Exception {
    assumeTrue(Matrix.kind().isArtemis());
    Broker own =
        start(
            Matrix.broker()
                .with("wildcards", "_?#")
                .withPolicy(
                    "policies: [{name: own, when: {queue: 'site_?_alarm'}, limit: {rate: 1/h}}]"));
    Inbox alarms = Inbox.of(clients.session(own.nativeUrl(), null), "queue://site_a_alarm");
    Inbox deeper = Inbox.of(clients.session(own.nativeUrl(), null), "queue://site_a_b_alarm");
    send(clients.session(own.nativeUrl(), null), "queue://site_a_alarm,queue://site_a_b_alarm", 10);

    deeper.awaitAll(10);
    assertThat(
            Reports.text(
                "explain",
                own.policyFile().toString(),
                "--queue=site_a_alarm",
                "--delimiter=_",
                "--single-word=?"))
        .contains("matched:    'own'");
    alarms.awaitAll(1);
  }
}
