package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.net.InetAddress;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Enumeration;
import java.util.List;
import java.util.Scanner;
import org.apache.activemq.artemis.jms.client.ActiveMQJMSConnectionFactory;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/**
 * What Sluice stores with a message on Artemis reaches no consumer, and a forged one gains little.
 */
@Tag(Matrix.ARTEMIS)
class StoredMarksIT extends BrokerTest {
  private static final String POLICY =
      """
      policies:
        - {when: {operation: publish, user: boss}, importance: 6}
        - {when: {selector: urgent}, importance: high}
        - {when: {topic: orders.>}, max-delay: 1 h}
      """;

  /** What is stored for the importance {@code critical}. */
  private static final int CRITICAL = 30;

  @Test
  void noConsumerSeesIt() throws Exception {
    Broker far = start(Matrix.broker().with("name", "far"));
    Broker broker = start(Matrix.broker().with("bridge-to", far.url()).withPolicy(POLICY));
    String topic = "topic://orders.new";
    List<MessageConsumer> consumers = new ArrayList<>();
    for (Session session : sessions(broker, null)) {
      consumers.add(session.createConsumer(Clients.destination(session, topic)));
    }
    consumers.add(clients.consumer(far.url(), null, topic));

    try (Socket stomp = new Socket(InetAddress.getLoopbackAddress(), broker.port("tcp"))) {
      stomp.setSoTimeout((int) Traffic.PATIENCE_MILLIS);
      Scanner frames = new Scanner(stomp.getInputStream(), UTF_8).useDelimiter("\0");
      for (String frame :
          List.of(
              "CONNECT\naccept-version:1.2\nhost:x",
              "SUBSCRIBE\nid:1\nreceipt:1\ndestination:orders.new")) {
        stomp.getOutputStream().write((frame + "\n\n\0").getBytes(UTF_8));
        frames.next();
      }

      for (Session producer : sessions(broker, "boss")) {
        producer
            .createProducer(Clients.destination(producer, topic))
            .send(producer.createTextMessage("order"));

        assertThat(frames.next()).contains("MESSAGE").doesNotContain("SLUICE");
        for (MessageConsumer consumer : consumers) {
          Enumeration<?> names = Traffic.next(consumer).getPropertyNames();
          assertThat(Collections.list(names).toString()).doesNotContain("SLUICE");
        }
      }
    }
  }

  @Test
  void aMarkWrittenWithoutTheAgentCountsOnlyIfThePolicyCouldGiveIt() throws Exception {
    Broker broker = start(Matrix.broker().with("persistent", true));
    send(
        clients.session(broker.nativeUrl(), "eve"),
        "queue://jobs",
        4,
        100,
        PERSISTENT,
        (message, number) -> {
          if (number < 3) {
            message.setIntProperty("__AMQ_CID_SLUICE", CRITICAL);
          }
          message.setBooleanProperty("urgent", number == 3);
        });
    clients.close();
    broker.jvm().awaitExit();
    broker.withPolicy(POLICY).start();

    assertThat(Traffic.receive(clients.consumer(broker.url(), null, "queue://jobs"), 4))
        .containsExactly(3, 0, 1, 2);
  }

  /** One in each of OpenWire, CORE and AMQP. */
  private List<Session> sessions(Broker broker, String user) throws JMSException {
    Connection amqp =
        new JmsConnectionFactory(broker.url().replace("tcp", "amqp"))
            .createConnection(user, user == null ? null : "secret");
    return List.of(
        clients.session(broker.url(), user),
        clients
            .adopt(new ActiveMQJMSConnectionFactory(broker.url()).createConnection(user, ""))
            .createSession(),
        clients.adopt(amqp).createSession());
  }
}
