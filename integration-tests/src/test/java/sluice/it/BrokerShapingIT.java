package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.send;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Pictures;
import sluice.testbed.ThinLink;

/** A broker shapes for the subscribers that the policy picks. */
class BrokerShapingIT extends BrokerTest {
  private static final String POLICY =
      """
      shapers:
        small: {resize: 320x240}
        slim: {keep: [id]}
        quiet: {strip: {properties: [trace]}}
        bare: {strip: body}
        packed: {compress: all}
        careful: {compress: true}
      policies:
        - {name: pictures, when: {destination: images.>, client-id: far*}, shape: small}
        - {when: {destination: records.>, client-id: far*}, shape: [slim, quiet]}
        - {when: {destination: bare.>, client-id: far*}, shape: bare}
        - {when: {destination: packed.>}, shape: packed}
        - {when: {destination: quiet.>}, shape: [quiet, packed]}
        - {when: {destination: careful.>}, shape: careful}
        - {when: {destination: both.>}, shape: [slim, packed]}
        - {when: {destination: paced.>}, shape: small, limit: {bandwidth: 200 KB/s}}
      """;
  private static final String XML =
      IntStream.range(0, 2000)
          .mapToObj(
              id -> "<area id='" + id + "'><state>gr\u00fcn, nothing to report</state></area>")
          .collect(Collectors.joining());

  private byte[] picture;
  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    picture = Pictures.jpeg(1280, 960);
    broker =
        share(
            Matrix.broker()
                .listen("amqp")
                .listen("stomp")
                .listen("mqtt")
                .with("persistent", true)
                .with("converts-amqp", true)
                .withHeap("256m")
                .withPolicy(POLICY));
  }

  static Stream<Protocol> jmsProtocols() {
    return Protocol.spoken()
        .filter(protocol -> protocol != Protocol.STOMP && protocol != Protocol.MQTT);
  }

  static Stream<Arguments> pairsOfProtocols() {
    return jmsProtocols().flatMap(from -> jmsProtocols().map(to -> Arguments.of(from, to)));
  }

  private Session session(Protocol protocol, String user) throws JMSException {
    if (protocol != Protocol.AMQP) {
      return clients.session(protocol == Protocol.CORE ? broker.nativeUrl() : broker.url(), user);
    }
    Connection connection = new JmsConnectionFactory(broker.url("amqp")).createConnection();
    connection.setClientID(user);
    return clients.adopt(connection).createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  private MessageConsumer consumer(Protocol protocol, String user, String destination)
      throws JMSException {
    Session session = session(protocol, unique(user));
    return session.createConsumer(Clients.destination(session, destination));
  }

  private static Message publish(Session session, String destination, Object body)
      throws JMSException {
    Message message;
    if (body instanceof byte[] bytes) {
      BytesMessage binary = session.createBytesMessage();
      binary.writeBytes(bytes);
      message = binary;
    } else if (body instanceof Map<?, ?> entries) {
      MapMessage map = session.createMapMessage();
      for (Map.Entry<?, ?> entry : entries.entrySet()) {
        map.setObject((String) entry.getKey(), entry.getValue());
      }
      message = map;
    } else {
      message = session.createTextMessage((String) body);
    }
    message.setStringProperty("trace", "t-1");
    message.setIntProperty("camera", 7);
    message.setJMSCorrelationID("sortie-3");
    try (MessageProducer producer =
        session.createProducer(Clients.destination(session, destination))) {
      producer.send(message, PERSISTENT, 6, 0);
    }
    return message;
  }

  private static byte[] bytesOf(Message message) throws JMSException {
    byte[] body = new byte[(int) ((BytesMessage) message).getBodyLength()];
    ((BytesMessage) message).readBytes(body);
    return body;
  }

  /** Classic gives an AMQP client a map as an object. */
  private static Map<?, ?> entriesOf(Message message) throws JMSException {
    Map<Object, Object> entries = new HashMap<>();
    if (message instanceof MapMessage map) {
      for (Enumeration<?> names = map.getMapNames(); names.hasMoreElements(); ) {
        String name = (String) names.nextElement();
        entries.put(name, map.getObject(name));
      }
      return entries;
    }
    Map<?, ?> object = message.getBody(Map.class);
    return object == null ? entries : object;
  }

  private static void assertSameHeaders(Message one, Message other) throws JMSException {
    assertThat(one.getJMSCorrelationID()).isEqualTo(other.getJMSCorrelationID());

    assertThat(one.getJMSTimestamp()).isEqualTo(other.getJMSTimestamp());
    assertThat(one.getJMSDestination()).isEqualTo(other.getJMSDestination());
    assertThat(one.getJMSPriority()).isEqualTo(6);
    assertThat(one.getJMSDeliveryMode()).isEqualTo(PERSISTENT);
    assertThat(one.getObjectProperty("camera")).isEqualTo(7);
  }

  @Test
  void theFirstOfAGroupIsStillMarkedWhenShaped() throws Exception {
    String mark = "JMSXGroupFirstForConsumer";
    String queue = "queue://" + unique("bare.grouped");
    Session session = clients.session(broker.nativeUrl(), unique("far"));
    MessageConsumer consumer = session.createConsumer(Clients.destination(session, queue));

    Traffic.send(
        session,
        queue,
        2,
        100,
        PERSISTENT,
        (message, number) -> message.setStringProperty("JMSXGroupID", "convoy"));

    Message first = next(consumer);
    assertThat(first.getStringProperty("SluiceShaped")).isEqualTo("bare");
    assertThat(first.getBooleanProperty(mark)).isTrue();
    assertThat(next(consumer).getBooleanProperty(mark)).isFalse();
  }

  @ParameterizedTest(name = "{0} to {1}")
  @MethodSource("pairsOfProtocols")
  void oneSubscriberGetsASmallPictureAndAnotherTheOriginal(Protocol from, Protocol to)
      throws Exception {
    String topic = "topic://" + unique("images");
    MessageConsumer far = consumer(to, "far", topic);
    MessageConsumer near = consumer(to, "near", topic);
    Session camera = session(from, unique("camera"));

    for (int round = 0; round < 2; round++) {
      publish(camera, topic, picture);
      Message small = next(far);
      Message whole = next(near);
      assertThat(Pictures.widthOf(bytesOf(small))).isEqualTo(320);
      assertThat(small.getStringProperty("SluiceShaped")).isEqualTo("small");
      assertThat(bytesOf(whole)).isEqualTo(picture);
      assertThat(whole.propertyExists("SluiceShaped")).isFalse();
      assertSameHeaders(small, whole);
      if (from != Protocol.AMQP
          || to != Protocol.CORE) { // Artemis makes one up for each such delivery.
        assertThat(small.getJMSMessageID()).isEqualTo(whole.getJMSMessageID());
      }
    }
  }

  @ParameterizedTest(name = "{0} to {1}")
  @MethodSource("pairsOfProtocols")
  void textsAndMapsLoseFieldsAndProperties(Protocol from, Protocol to) throws Exception {
    String topic = "topic://" + unique("records");
    MessageConsumer far = consumer(to, "far", topic);
    Session session = session(from, unique("source"));
    publish(session, topic, "{\"id\":\"gr\u00fcn\",\"rest\":2}");
    publish(session, topic, Map.of("id", "a", "rest", 2));

    Message text = next(far);
    assertThat(((TextMessage) text).getText()).isEqualTo("{\"id\":\"gr\u00fcn\"}");
    assertThat(text.propertyExists("trace")).isFalse();
    assertThat(entriesOf(next(far))).isEqualTo(Map.of("id", "a"));
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void aStrippedBodyKeepsItsKind(Protocol protocol) throws Exception {
    String topic = "topic://" + unique("bare");
    MessageConsumer far = consumer(protocol, "far", topic);
    Session session = session(protocol, unique("source"));
    for (Object body : List.of(picture, "text", Map.of("id", 1))) {
      publish(session, topic, body);
    }

    assertThat(((BytesMessage) next(far)).getBodyLength()).isZero();
    assertThat(((TextMessage) next(far)).getText()).isNullOrEmpty();
    assertThat(entriesOf(next(far))).isEmpty();
  }

  @Test
  void theStoredMessageStaysWhole() throws Exception {
    String name = unique("images");
    publish(clients.session(broker.nativeUrl(), null), "queue://" + name, picture);
    try (Connection far = clients.connect(broker.nativeUrl(), unique("far"))) {
      Session transacted = far.createSession(true, Session.SESSION_TRANSACTED);
      assertThat(
              Pictures.widthOf(
                  bytesOf(next(transacted.createConsumer(transacted.createQueue(name))))))
          .isEqualTo(320);
    }

    Message again = next(clients.consumer(broker.nativeUrl(), null, "queue://" + name));
    assertThat(again.getJMSRedelivered()).isTrue();
    assertThat(bytesOf(again)).isEqualTo(picture);
    await().until(() -> broker.count(name) == 0);
  }

  @Test
  void pacingChargesTheShapedSize() throws Exception {
    String name = unique("paced");
    Session session = clients.session(broker.nativeUrl(), null);
    // As sent they would take 70 s, which is longer than the test waits.
    for (int i = 0; i < 50; i++) {
      publish(session, "queue://" + name, picture);
    }

    clients.consumer(broker.nativeUrl(), null, "queue://" + name).setMessageListener(message -> {});
    await()
        .atMost(40, SECONDS)
        .until(() -> broker.count(name) == 0 && broker.memoryInUse() < picture.length);
  }

  @ParameterizedTest
  @MethodSource("sluice.it.support.Protocol#spoken")
  void aShapedCopyReachesEveryProtocolWhole(Protocol protocol) throws Exception {
    String topic = unique("quiet");
    Inbox inbox = new Inbox();
    AutoCloseable subscriber = protocol.subscribe(broker.port(protocol.scheme), topic, inbox);
    try (subscriber) {
      send(
          clients.session(broker.nativeUrl(), null),
          "topic://" + topic,
          20,
          2000,
          DeliveryMode.NON_PERSISTENT,
          (message, number) -> message.setStringProperty("trace", "t"));
      // Artemis with a journal reorders for MQTT by itself.
      assertThat(inbox.awaitAtLeast(20)).containsExactlyInAnyOrderElementsOf(Traffic.numbers(20));
    }
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void compressedXmlTakesAnEighthOfTheLinkAndArrivesIdentical(Protocol protocol) throws Exception {
    String topic = "topic://" + unique("packed");
    try (ThinLink link = ThinLink.unlimited(broker.port("tcp"))) {
      boolean unpacks = protocol != Protocol.AMQP;
      MessageConsumer far =
          unpacks
              ? clients.consumer(
                  protocol == Protocol.CORE ? broker.nativeUrl(link.port()) : link.url(),
                  null,
                  topic)
              : consumer(protocol, "far", topic);
      long before = link.bytesCarried();
      Session session = session(protocol, unique("source"));
      for (Object body : List.of(XML, XML.getBytes(UTF_8), Map.of("xml", XML))) {
        publish(session, topic, body);
      }

      assertThat(((TextMessage) next(far)).getText()).isEqualTo(XML);
      assertThat(bytesOf(next(far))).isEqualTo(XML.getBytes(UTF_8));
      assertThat(entriesOf(next(far))).isEqualTo(Map.of("xml", XML));
      assertThat(link.bytesCarried() - before).isLessThan(3L * XML.length() / 8);
      clients.close();
    }
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void bytesAreCompressedOnlyWhereEveryWayToReadThemWorks(Protocol protocol) throws Exception {
    String topic = "topic://" + unique("careful");
    MessageConsumer consumer = consumer(protocol, "far", topic);
    publish(clients.session(broker.nativeUrl(), null), topic, XML.getBytes(UTF_8));

    Message received = next(consumer);
    assertThat(received.propertyExists("SluiceShaped")).isEqualTo(protocol == Protocol.CORE);
    assertThat(received.getBody(byte[].class)).isEqualTo(XML.getBytes(UTF_8));
  }

  @Test
  void aMessageThatItsProducerCompressedIsShapedToo() throws Exception {
    String topic = "topic://" + unique("both");
    MessageConsumer consumer = clients.consumer(broker.nativeUrl(), null, topic);
    Session session =
        clients.session(
            broker.nativeUrl()
                + (Matrix.kind().isArtemis()
                    ? "?compressLargeMessage=true"
                    : "?jms.useCompression=true"),
            null);
    String id = "7".repeat(5000);
    String json = "{\"id\":\"" + id + "\",\"rest\":\"" + XML + XML + "\"}";
    publish(session, topic, json);
    publish(session, topic, json.getBytes(UTF_8));

    assertThat(((TextMessage) next(consumer)).getText()).isEqualTo("{\"id\":\"" + id + "\"}");
    assertThat(new String(bytesOf(next(consumer)), UTF_8)).isEqualTo("{\"id\":\"" + id + "\"}");
  }

  @Test
  void whatCannotBeShapedPassesInOrderAndIsCounted() throws Exception {
    Broker own = start(Matrix.broker().withPolicy(POLICY));
    Inbox inbox = Inbox.of(clients.session(own.nativeUrl(), "far"), "queue://images.broken");
    send(clients.session(own.nativeUrl(), null), "queue://images.broken", 40, 150_000, PERSISTENT);

    inbox.awaitAll(40);
    clients.close();
    assertThat(own.summaryOf("pictures")).contains("0 messages shaped, 40 could not be");
    assertThat(own.sluiceLines()).filteredOn(line -> line.contains("could not shape")).hasSize(1);
  }

  @Test
  void aBridgeCarriesTheShapedMessage() throws Exception {
    Broker partner = start(Matrix.broker().with("name", "partner"));
    MessageConsumer remote = clients.consumer(partner.nativeUrl(), null, "topic://orders.photos");
    Broker own =
        start(
            Matrix.broker()
                .with("persistent", true)
                .with("bridge-to", partner.url())
                .withPolicy(
                    "shapers: {small: {resize: 320x240}}\npolicies: [{when: {destination: orders.>, bridge: to_partner}, shape: small}]"));
    Session session = clients.session(own.nativeUrl(), null);
    MessageConsumer local = clients.consumer(own.nativeUrl(), null, "topic://orders.photos");

    Message forwarded;
    do { // Until the bridge has learned of the subscriber.
      publish(session, "topic://orders.photos", picture);
      assertThat(bytesOf(next(local))).isEqualTo(picture);
    } while ((forwarded = remote.receive(500)) == null);
    assertThat(Pictures.widthOf(bytesOf(forwarded))).isEqualTo(320);
  }

  @Test
  void fitFollowsTheLinkAndLosesNoPicture() throws Exception {
    String policy =
        """
        capacity: {dispatch: %s}
        shapers: {large: {resize: 640x480}, small: {resize: 160x120}}
        policies: [{when: {topic: camera}, shape: {fit: [large, small]}}]
        """;
    Broker own = start(Matrix.broker().withPolicy(policy.formatted("10 MB/s")));
    MessageConsumer consumer = clients.consumer(own.nativeUrl(), null, "topic://camera");
    Session camera = clients.session(own.nativeUrl(), null);

    for (Map.Entry<String, Integer> step :
        List.of(Map.entry("10 MB/s", 640), Map.entry("8 KB/s", 160), Map.entry("9 MB/s", 640))) {
      own.reload("# " + step + "\n" + policy.formatted(step.getKey()));
      await()
          .atMost(30, SECONDS)
          .pollInSameThread()
          .until(
              () -> {
                publish(camera, "topic://camera", picture);
                return Pictures.widthOf(bytesOf(next(consumer))) == step.getValue();
              });
    }
  }

  @Test
  @Tag(Matrix.SLOW)
  void aFullLinkSwitchesShapingOnAndTheCureDoesNotSwitchItOff() throws Exception {
    Broker own =
        start(
            Matrix.broker()
                .withPolicy(
                    """
        links: {field: {when: {client-id: far}, dispatch: 300 KB/s}}
        conditions: {congested: {metric: utilization, link: field, above: 90%, hold: 1 s}}
        shapers: {small: {resize: 160x120}}
        policies: [{when: {topic: camera, condition: congested}, shape: small}]
        """));
    MessageConsumer consumer = clients.consumer(own.nativeUrl(), "far", "topic://camera");
    Session camera = clients.session(own.nativeUrl(), null);
    Callable<Integer> widthOfLastOfFour =
        () -> {
          for (int i = 0; i < 4; i++) {
            publish(camera, "topic://camera", picture);
          }
          for (int i = 0; i < 3; i++) {
            next(consumer);
          }
          return Pictures.widthOf(bytesOf(next(consumer)));
        };

    await().atMost(40, SECONDS).pollInSameThread().until(widthOfLastOfFour, width -> width == 160);
    await()
        .during(3, SECONDS)
        .atMost(20, SECONDS)
        .pollInSameThread()
        .until(widthOfLastOfFour, width -> width == 160);
    own.jvm().awaitLine("condition 'congested' has ended", 0);
  }
}
