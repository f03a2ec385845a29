package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;

import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.JMSException;
import jakarta.jms.JMSProducer;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageFormatException;
import jakarta.jms.MessageFormatRuntimeException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.jar.JarEntry;
import java.util.jar.JarOutputStream;
import javax.imageio.ImageIO;
import javax.tools.ToolProvider;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.Application;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Matrix;

/** Shaping before an application's send. */
class ShapingIT extends ApplicationTest {
  private static final String JSON = "{\"id\": 7, \"trace\": \"" + "x".repeat(200_000) + "\"}";

  private void shapeWith(String shapers, String settings) throws Exception {
    policy(
        "shapers: {"
            + shapers
            + "}\npolicies: [{name: shaping $, when: {operation: publish, queue: $.q}, "
            + settings
            + "}]");
  }

  @ParameterizedTest
  @EnumSource
  void everyKindOfBodyIsShapedAndTheSenderKeepsItsOriginal(Provider provider) throws Exception {
    shapeWith("slim: {drop: trace}, plain: {strip: {properties: secret}}", "shape: [slim, plain]");
    Session session = session(provider);
    Queue queue = queue(session, "q");
    BytesMessage bytes = session.createBytesMessage();
    bytes.writeBytes(JSON.getBytes(UTF_8));
    MapMessage map = session.createMapMessage();
    map.setLong("id", 7);
    map.setString("trace", "x");
    MessageProducer producer = session.createProducer(queue);
    MessageConsumer consumer = session.createConsumer(queue);
    IdentityHashMap<Message, Object> shapedBodies = new IdentityHashMap<>();
    shapedBodies.put(session.createTextMessage(JSON), "{\"id\":7}");
    shapedBodies.put(bytes, "{\"id\":7}".getBytes(UTF_8));
    shapedBodies.put(map, Map.of("id", 7L));

    for (var each : shapedBodies.entrySet()) {
      Message sent = each.getKey();
      sent.setStringProperty("secret", "s");
      sent.setShortProperty("kept", (short) 5);
      sent.setStringProperty("JMSXGroupID", "g");
      sent.setJMSCorrelationID("c");
      sent.setJMSType("t");
      sent.setJMSReplyTo(queue);
      producer.send(sent, NON_PERSISTENT, 6, 600_000);

      Message got = next(consumer);
      Class<?> type = sent == map ? Map.class : each.getValue().getClass();
      assertThat((Object) got.getBody(type)).isEqualTo(each.getValue());
      assertThat(headersOf(got)).isEqualTo(headersOf(sent)).doesNotContainNull();
      assertThat(got.getStringProperty("SluiceShaped")).isEqualTo("slim+plain");
      assertThat(got.propertyExists("secret")).isFalse();
      assertThat(sent.propertyExists("secret")).isTrue();
      assertThat(sent.propertyExists("SluiceShaped")).isFalse();
    }
    bytes.reset();
    assertThat(bytes.getBodyLength()).isEqualTo(JSON.length());
  }

  @ParameterizedTest
  @EnumSource
  void aJmsProducerIsChargedTheShapedSizeAndKeepsItsProperties(Provider provider) throws Exception {
    shapeWith(
        "slim: {keep: id}, plain: {strip: {properties: secret}}",
        "shape: [slim, plain], async: true, limit: {bandwidth: 1 KB/s, burst: 10 KB}");
    JMSContext context = closing(provider.factory().createContext());
    Queue queue = context.createQueue(prefix + ".q");
    JMSProducer producer =
        context.createProducer().setProperty("secret", "s").setProperty("kept", 5);
    JMSConsumer consumer = context.createConsumer(queue);
    for (int i = 0; i < 10; i++) {
      producer.setDeliveryMode(1 + i % 2).send(queue, JSON);
      Message got = consumer.receive(20_000);
      assertThat(
              Arrays.asList(
                  got.getBody(String.class),
                  got.getObjectProperty("kept"),
                  got.getObjectProperty("secret")))
          .containsExactly("{\"id\":7}", 5, null);
    }
    assertThat(producer.getStringProperty("secret")).isEqualTo("s");
  }

  @Test
  void aCompressedPictureIsShrunkWithoutAPluginInTheHost() throws Exception {
    shapeWith("small: {resize: 48x48}", "shape: small");
    ActiveMQConnectionFactory factory = (ActiveMQConnectionFactory) Provider.CLASSIC.factory();
    factory.setUseCompression(true);
    Session session = session(connect(factory));
    ByteArrayOutputStream jpeg = new ByteArrayOutputStream();
    ImageIO.write(new BufferedImage(640, 480, BufferedImage.TYPE_INT_RGB), "jpeg", jpeg);
    BytesMessage message = session.createBytesMessage();
    message.writeBytes(jpeg.toByteArray());
    session.createProducer(queue(session, "q")).send(message);

    BytesMessage received = (BytesMessage) next(session.createConsumer(queue(session, "q")));
    byte[] body = new byte[(int) received.getBodyLength()];
    received.readBytes(body);
    BufferedImage got = ImageIO.read(new ByteArrayInputStream(body));
    assertThat(List.of(got.getWidth(), got.getHeight())).containsExactly(48, 36);
    assertThat(ImageIO.getImageReadersByFormatName("jpeg")).toIterable().hasSize(1);
  }

  @ParameterizedTest
  @EnumSource(Provider.class)
  void aCompressedMessageArrivesIdentical(Provider provider) throws Exception {
    shapeWith("packed: {compress: true}", "shape: packed");
    Session session = session(connect(provider.factory()));
    String text = "<area/>".repeat(3000);
    BytesMessage bytes = session.createBytesMessage();
    bytes.writeBytes(text.getBytes(UTF_8));
    MessageProducer producer = session.createProducer(queue(session, "q"));
    producer.send(session.createTextMessage(text));
    producer.send(bytes);

    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    Message first = next(consumer);
    assertThat(first.getBody(String.class)).isEqualTo(text);
    assertThat(first.propertyExists("SluiceShaped")).isEqualTo(provider != Provider.QPID);
    assertThat(next(consumer).getBody(byte[].class)).isEqualTo(text.getBytes(UTF_8));
  }

  @Test
  void aStylesheetIsWatchedAndWhatItCannotReadIsNotSent() throws Exception {
    String stylesheet =
        "<xsl:stylesheet version='1.0' xmlns:xsl='http://www.w3.org/1999/XSL/Transform'><xsl:output method='text'/><xsl:template match='/'><xsl:value-of select='%s'/></xsl:template></xsl:stylesheet>";
    Path file =
        Files.writeString(POLICY.resolveSibling("summary.xsl"), stylesheet.formatted("/r/a"));
    shapeWith("summary: {xslt: summary.xsl}", "shape: summary");
    for (String other : List.of("not XML", "nor this")) {
      assertThatThrownBy(() -> roundTrip(other))
          .isInstanceOf(MessageFormatRuntimeException.class)
          .hasMessageContaining("the message was not sent");
    }
    assertThat(roundTrip("<r><a>1</a><b>2</b></r>")).isEqualTo("1");
    assertThat(Application.sluiceLines())
        .filteredOn(line -> line.contains("'shaping " + prefix + "' could not shape"))
        .hasSize(1);

    Files.writeString(file, stylesheet.formatted("/r/["));
    awaitLine("qos.yaml:1: the shaper 'summary' cannot be used");
    assertThat(roundTrip("<r><a>1</a><b>2</b></r>")).isEqualTo("1");
    Files.writeString(file, stylesheet.formatted("/r/b"));
    await().until(() -> roundTrip("<r><a>1</a><b>2</b></r>").equals("2"));
  }

  @Test
  void theManualsOwnShaperWorks() throws Exception {
    String manual = Files.readString(Path.of("../docs/reference/policy.md"));
    int start = manual.indexOf("```java") + "```java".length();
    writeJar("truncate.jar", manual.substring(start, manual.indexOf("```", start)));
    shapeWith("short: {jar: truncate.jar, use: truncate, options: {length: 5}}", "shape: short");
    assertThat(roundTrip("much too long")).isEqualTo("much ");
  }

  @Test
  void aStuckShaperHoldsNoMessageForGood() throws Exception {
    writeJar(
        "stuck.jar",
        """
        import sluice.shaping.spi.*;
        public class Truncate implements ShaperFactory {
          public String name() { return "stuck"; }
          public Shaper create(java.util.Map<String, String> options) {
            return payload -> { Thread.sleep(Long.MAX_VALUE); return null; };
          }
        }
        """);
    shapeWith("stuck: {jar: stuck.jar, use: stuck}", "shape: stuck");
    assertThat(roundTrip("whole")).isEqualTo("whole");
    awaitLine("not shaped within 5 s");
  }

  @Test
  @Tag(Matrix.SLOW)
  void oneChainsStuckThreadsDoNotFailAnother() throws Exception {
    writeJar(
        "deaf.jar",
        """
        import sluice.shaping.spi.*;
        public class Truncate implements ShaperFactory {
          public String name() { return "deaf"; }
          public Shaper create(java.util.Map<String, String> options) {
            return payload -> { new java.util.concurrent.Semaphore(0).acquireUninterruptibly(); return null; };
          }
        }
        """);
    shapeWith("deaf: {jar: deaf.jar, use: deaf}", "shape: deaf");
    for (int threads = 0; threads < 4; threads++) {
      assertThat(roundTrip("whole")).isEqualTo("whole");
    }

    shapeWith("slim: {drop: trace}", "shape: slim");

    assertThat(roundTrip(JSON)).isEqualTo("{\"id\":7}");
  }

  @Test
  void aUsersShaperThatRemovesContentFailsTheSendWhenItFails() throws Exception {
    writeJar(
        "redact.jar",
        """
        import sluice.shaping.spi.*;
        public class Truncate implements ShaperFactory {
          public String name() { return "redact"; }
          public boolean removesContent() { return true; }
          public Shaper create(java.util.Map<String, String> options) {
            return payload -> payload.withBody(((String) payload.body()).split(":")[1]);
          }
        }
        """);
    shapeWith("redact: {jar: redact.jar, use: redact}", "shape: redact");

    assertThat(roundTrip("secret:public")).isEqualTo("public");
    assertThatThrownBy(() -> roundTrip("secret")).hasMessageContaining("was not sent");
  }

  @ParameterizedTest
  @EnumSource
  void neitherAListenerNorAMarkNorAnObjectGetsAroundAFilter(Provider provider) throws Exception {
    shapeWith("slim: {drop: trace}", "shape: slim");
    Session session = session(provider);
    MessageProducer producer = session.createProducer(queue(session, "q"));
    JMSContext context = closing(provider.factory().createContext());
    BlockingQueue<Object> completed = new LinkedBlockingQueue<>();
    CompletionListener listener =
        new CompletionListener() {
          @Override
          public void onCompletion(Message message) {
            completed.add(message);
          }

          @Override
          public void onException(Message message, Exception failure) {
            completed.add(failure);
          }
        };
    Message marked = session.createTextMessage(JSON);
    marked.setStringProperty("SluiceShaped", "slim");

    producer.send(marked);
    int sent = 1;
    if (provider != Provider.CLASSIC) { // Its client has no completion listeners.
      Message first = session.createTextMessage(JSON);
      producer.send(first, listener);
      assertThat(completed.poll(20, SECONDS)).isSameAs(first);
      Message second = context.createTextMessage(JSON);
      context.createProducer().setAsync(listener).send(queue(session, "q"), second);
      assertThat(completed.poll(20, SECONDS)).isSameAs(second);
      sent += 2;
    }

    MessageConsumer consumer = session.createConsumer(queue(session, "q"));
    for (int i = 0; i < sent; i++) {
      assertThat(next(consumer).getBody(String.class)).isEqualTo("{\"id\":7}");
    }
    assertThatThrownBy(() -> producer.send(session.createObjectMessage(JSON)))
        .isInstanceOf(MessageFormatException.class);
  }

  @Test
  void aBodyThatCannotBeShrunkStillGoesWithoutTheStrippedProperties() throws Exception {
    shapeWith(
        "small: {resize: 9x9}, plain: {strip: {properties: secret}}", "shape: [small, plain]");
    for (Provider provider : Provider.values()) {
      Session session = session(provider);
      Message message = session.createTextMessage("no image");
      message.setStringProperty("secret", "s");
      message.setIntProperty("kept", 5);

      session.createProducer(queue(session, "q")).send(message);

      try (MessageConsumer consumer = session.createConsumer(queue(session, "q"))) {
        Message got = next(consumer);
        assertThat(got.getBody(String.class)).isEqualTo("no image");
        assertThat(got.getIntProperty("kept")).isEqualTo(5);
        assertThat(got.propertyExists("secret")).isFalse();
      }
    }
  }

  private static void awaitLine(String text) {
    await()
        .untilAsserted(
            () -> assertThat(Application.sluiceLines()).anyMatch(line -> line.contains(text)));
  }

  private String roundTrip(String text) {
    try (JMSContext context = Provider.CLASSIC.factory().createContext()) {
      Queue queue = context.createQueue(prefix + ".q");
      context.createProducer().send(queue, text);
      return ((TextMessage) context.createConsumer(queue).receive(20_000)).getText();
    } catch (JMSException e) {
      throw new IllegalStateException(e);
    }
  }

  private static List<Object> headersOf(Message message) throws JMSException {
    return Arrays.asList(
        message.getJMSMessageID(),
        message.getJMSTimestamp(),
        message.getJMSExpiration(),
        message.getJMSPriority(),
        message.getJMSDeliveryMode(),
        message.getJMSCorrelationID(),
        message.getJMSType(),
        ((Queue) message.getJMSReplyTo()).getQueueName(),
        message.getObjectProperty("kept"),
        message.getObjectProperty("JMSXGroupID"));
  }

  /** Compiles a class {@code Truncate} as the manual says, into a jar beside the policy file. */
  private static void writeJar(String name, String source) throws Exception {
    Path folder = Files.createDirectory(POLICY.resolveSibling(name + ".build"));
    Path file = Files.writeString(folder.resolve("Truncate.java"), source);
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(null, null, null, "-cp", "../shaping/target/classes", file.toString()))
        .isZero();
    try (JarOutputStream jar =
        new JarOutputStream(Files.newOutputStream(POLICY.resolveSibling(name)))) {
      jar.putNextEntry(new JarEntry("Truncate.class"));
      Files.copy(folder.resolve("Truncate.class"), jar);
      jar.putNextEntry(new JarEntry("META-INF/services/sluice.shaping.spi.ShaperFactory"));
      jar.write("Truncate".getBytes(UTF_8));
    }
  }
}
