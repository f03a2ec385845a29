package sluice.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.next;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.nio.file.Files;
import java.util.Enumeration;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.it.support.Protocol;
import sluice.testbed.Broker;
import sluice.testbed.Clients;

/** What a policy removes never arrives, and the message that held it still does. */
class RemovedContentIT extends BrokerTest {
  private static final String POLICY =
      """
      shapers:
        slim: {drop: secret}
        bare: {strip: body}
        quiet: {strip: {properties: [trace, __host, JMSXGroupID]}}
        small: {resize: 32x32}
        centre: {crop: 32x32}
        sheet: {xslt: sheet.xsl}
      policies:
        - {when: {destination: slim.>, client-id: far*}, shape: [slim, quiet]}
        - {when: {destination: quiet.>}, shape: [small, quiet]}
        - {when: {destination: centre.>}, shape: centre}
        - {when: {destination: sheet.>}, shape: sheet}
        - {when: {destination: fit.>}, shape: {fit: [slim, bare]}}
      """;

  /** It loops without output on a {@code slow} element, and would wrap its own result again. */
  private static final String STYLESHEET =
      """
      <xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'>
        <xsl:output omit-xml-declaration='yes'/>
        <xsl:template match='/'>
          <xsl:for-each select='//slow'><xsl:for-each select='//slow'><xsl:for-each select='//slow'>
            <xsl:if test='count(//slow) = 0'>-</xsl:if>
          </xsl:for-each></xsl:for-each></xsl:for-each>
          <public><xsl:value-of select='/r/id'/></public>
        </xsl:template>
      </xsl:stylesheet>
      """;

  private static final String JSON = "{\"id\":7,\"secret\":1}";
  private static final String FILTERED = "{\"id\":7}";

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = share(configured(Matrix.broker().listen("amqp")));
  }

  private static Broker configured(Broker broker) throws Exception {
    Files.writeString(broker.policyFile().resolveSibling("sheet.xsl"), STYLESHEET);
    return broker.withPolicy(POLICY);
  }

  static Stream<Protocol> jmsProtocols() {
    return BrokerShapingIT.jmsProtocols();
  }

  private Session session(Protocol protocol, String user) throws JMSException {
    if (protocol != Protocol.AMQP) {
      return clients.session(
          protocol == Protocol.CORE ? broker.nativeUrl() : broker.url(), unique(user));
    }
    Connection connection = new JmsConnectionFactory(broker.url("amqp")).createConnection();
    connection.setClientID(unique(user));
    return clients.adopt(connection).createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  private Session session(String user) throws JMSException {
    return clients.session(broker.nativeUrl(), unique(user));
  }

  private static void send(Session session, String destination, Message message)
      throws JMSException {
    message.setStringProperty("trace", "t");
    message.setStringProperty("__host", "h");
    message.setIntProperty("camera", 7);
    message.setJMSCorrelationID("sortie");
    try (MessageProducer producer =
        session.createProducer(Clients.destination(session, destination))) {
      producer.send(message);
    }
  }

  private static MessageConsumer consumer(Session session, String destination) throws JMSException {
    return session.createConsumer(Clients.destination(session, destination));
  }

  private static Message bytes(Session session, byte[] body) throws JMSException {
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(body);
    return message;
  }

  private static void assertWithheld(Message message, String chain) throws JMSException {
    assertThat(message.getStringProperty("SluiceWithheld")).isEqualTo(chain);
    assertThat(message.getIntProperty("camera")).isEqualTo(7);
    if (message instanceof TextMessage text) {
      assertThat(text.getText()).isNullOrEmpty();
    } else if (message instanceof BytesMessage bytes) {
      assertThat(bytes.getBodyLength()).isZero();
    } else if (message instanceof ObjectMessage object) {
      assertThat(object.getObject()).isNull();
    }
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void aBodyThatCannotBeFilteredIsWithheldAndTheQueueGoesOn(Protocol protocol) throws Exception {
    String queue = "queue://" + unique("slim");
    Session source = session(protocol, "source");
    StreamMessage stream = source.createStreamMessage();
    stream.writeString("secret");
    send(source, queue, source.createTextMessage("secret: 1"));
    send(source, queue, bytes(source, "secret".repeat(40_000).getBytes(UTF_8)));
    send(source, queue, source.createObjectMessage("secret"));
    send(source, queue, stream);
    send(source, queue, source.createTextMessage(JSON));

    MessageConsumer far = consumer(session(protocol, "far"), queue);

    for (int i = 0; i < 4; i++) {
      Message message = next(far);
      assertWithheld(message, "slim+quiet");
      assertThat(message.propertyExists("trace")).isFalse();
      assertThat(message.getJMSCorrelationID()).isEqualTo("sortie");
    }
    assertThat(next(far).getBody(String.class)).isEqualTo(FILTERED);
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void aBodyThatCannotBeShrunkArrivesWithoutTheStrippedProperties(Protocol protocol)
      throws Exception {
    String queue = "queue://" + unique("quiet");
    Session session = session(protocol, "source");
    Message grouped = session.createTextMessage("no image");
    grouped.setStringProperty("JMSXGroupID", "convoy");
    send(session, queue, grouped);
    send(session, queue, session.createObjectMessage("an object"));

    MessageConsumer consumer = consumer(session, queue);

    for (String body : new String[] {"no image", "an object"}) {
      Message message = next(consumer);
      assertThat(message.getBody(String.class)).isEqualTo(body);
      assertThat(message.getIntProperty("camera")).isEqualTo(7);
      assertThat(message.getStringProperty("trace")).isNull();
      assertThat(message.getStringProperty("__host")).isNull();
      assertThat(message.getStringProperty("JMSXGroupID")).isNull();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"centre", "sheet", "fit"})
  void aCropAStylesheetAndAVersionOfFitWithholdToo(String prefix) throws Exception {
    String topic = "topic://" + unique(prefix);
    Session session = session("far");
    MessageConsumer consumer = consumer(session, topic);

    send(session, topic, session.createTextMessage("secret"));

    assertWithheld(next(consumer), prefix.equals("fit") ? "slim" : prefix);
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void aBodyTooLongToShapeIsWithheld(Protocol protocol) throws Exception {
    String queue = "queue://" + unique("slim");
    Session session = session(protocol, "far");

    send(session, queue, bytes(session, new byte[16_100_000]));

    assertWithheld(next(consumer(session, queue)), "slim+quiet");
  }

  @Test
  void aProducersMarkSkipsNoFilterButAResultIsNotTransformedAgain() throws Exception {
    Session session = session("far");
    String records = "queue://" + unique("slim");
    String first = "queue://" + unique("sheet");
    String second = "queue://" + unique("sheet");
    Message record = session.createTextMessage(JSON);
    record.setStringProperty("SluiceShaped", "slim+quiet");
    Message document = session.createTextMessage("<r><id>7</id><secret/></r>");
    document.setStringProperty("SluiceShaped", "sheet");

    send(session, records, record);
    send(session, first, document);

    assertThat(next(consumer(session, records)).getBody(String.class)).isEqualTo(FILTERED);
    Message once = next(consumer(session, first));
    assertThat(once.getBody(String.class)).isEqualTo("<public>7</public>");
    session.createProducer(Clients.destination(session, second)).send(once);
    assertThat(next(consumer(session, second)).getBody(String.class))
        .isEqualTo("<public>7</public>");
  }

  @ParameterizedTest
  @MethodSource("jmsProtocols")
  void aBrowserSeesNoMoreThanItsClientWouldReceive(Protocol protocol) throws Exception {
    String name = unique("slim");
    Session near = session("near");
    send(near, "queue://" + name, near.createTextMessage(JSON));
    send(near, "queue://" + name, bytes(near, "secret".repeat(40_000).getBytes(UTF_8)));
    Session far = session(protocol, "far");

    try (QueueBrowser browser = far.createBrowser(far.createQueue(name))) {
      Enumeration<?> messages = browser.getEnumeration();
      assertThat(messages.hasMoreElements()).isTrue();
      assertThat(((Message) messages.nextElement()).getBody(String.class)).isEqualTo(FILTERED);
      assertThat(messages.hasMoreElements()).isTrue();
      assertWithheld((Message) messages.nextElement(), "slim+quiet");
    }

    MessageConsumer whole = consumer(near, "queue://" + name);
    assertThat(next(whole).getBody(String.class)).isEqualTo(JSON);
    assertThat(((BytesMessage) next(whole)).getBodyLength()).isEqualTo(240_000);
  }

  @Test
  @Tag(Matrix.CLASSIC)
  void aSubscriberThatCannotBeHeldIsFilteredToo() throws Exception {
    Broker own = start(configured(Matrix.broker().with("pending-limit", 0)));
    Session session = clients.session(own.nativeUrl(), "far");
    MessageConsumer consumer = consumer(session, "topic://slim.a");

    send(session, "topic://slim.a", session.createTextMessage(JSON));

    assertThat(next(consumer).getBody(String.class)).isEqualTo(FILTERED);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aStylesheetThatRunsOutOfTimeWithholdsTheBody() throws Exception {
    Broker own = start(configured(Matrix.broker()));
    Session session = clients.session(own.nativeUrl(), null);

    send(
        session,
        "queue://sheet.a",
        session.createTextMessage("<r>" + "<slow/>".repeat(2000) + "</r>"));

    assertWithheld(next(consumer(session, "queue://sheet.a")), "sheet");
  }
}
