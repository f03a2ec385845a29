package sluice.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.function.IntFunction;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/**
 * A topic publisher in each protocol. It waits for no answer, and asks to be cut off after about
 * two silent seconds.
 */
public final class Publishers {
  /** Sends numbered messages. */
  public interface Publisher extends AutoCloseable {
    void send(int number) throws IOException, JMSException;

    @Override
    void close() throws IOException, JMSException;
  }

  private static final int BYTES = 40;

  private Publishers() {}

  public static Publisher connect(Protocol protocol, int port, String user, String topic)
      throws Exception {
    String at = "://" + Broker.LOOPBACK + ":" + port;
    return switch (protocol) {
      case OPENWIRE ->
          jms(
              new Clients()
                  .connect(
                      "tcp"
                          + at
                          + "?wireFormat.maxInactivityDuration=1500&wireFormat.maxInactivityDurationInitalDelay=1500",
                      user),
              topic);
      case CORE ->
          jms(
              new Clients()
                  .connect("core" + at + "?connectionTTL=2000&clientFailureCheckPeriod=600", user),
              topic);
      case AMQP -> jms(new JmsConnectionFactory("amqp" + at).createConnection(), topic);
      case MQTT ->
          mqtt(
              new Socket(InetAddress.getLoopbackAddress(), port),
              user == null ? "anyone" : user,
              topic.replace('.', '/'));
      case STOMP ->
          stomp(
              new Socket(InetAddress.getLoopbackAddress(), port),
              (Matrix.kind().isArtemis() ? "" : "/topic/") + topic);
    };
  }

  private static Publisher jms(Connection connection, String topic) throws JMSException {
    Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(session.createTopic(topic));
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);
    return new Publisher() {
      @Override
      public void send(int number) throws JMSException {
        BytesMessage message = session.createBytesMessage();
        message.writeBytes(Traffic.body(number, BYTES));
        producer.send(message);
      }

      @Override
      public void close() throws JMSException {
        connection.close();
      }
    };
  }

  /** MQTT 3.1.1 with a clean session, a keep-alive of two seconds and QoS 0. */
  private static Publisher mqtt(Socket socket, String user, String topic) throws IOException {
    socket
        .getOutputStream()
        .write(
            mqttPacket(
                0x10,
                mqttText("MQTT"),
                new byte[] {4, (byte) 0x82, 0, 2},
                mqttText("c" + socket.getLocalPort()),
                mqttText(user)));
    assertThat(socket.getInputStream().readNBytes(4))
        .as("the broker's CONNACK, in which old releases say that they have a session")
        .isIn(new byte[] {0x20, 2, 0, 0}, new byte[] {0x20, 2, 1, 0});
    return raw(
        socket,
        mqttPacket(0xc0),
        number -> mqttPacket(0x30, mqttText(topic), Traffic.body(number, BYTES)));
  }

  private static Publisher stomp(Socket socket, String destination) throws IOException {
    socket
        .getOutputStream()
        .write("CONNECT\naccept-version:1.2\nhost:x\nheart-beat:1000,0\n\n\0".getBytes(UTF_8));
    while (socket.getInputStream().read() > 0) {}
    byte[] head =
        ("SEND\ndestination:" + destination + "\ncontent-length:" + BYTES + "\n\n").getBytes(UTF_8);
    return raw(
        socket,
        new byte[] {'\n'},
        number -> joined(head, Traffic.body(number, BYTES), new byte[1]));
  }

  private static Publisher raw(Socket socket, byte[] heartbeat, IntFunction<byte[]> frame)
      throws IOException {
    socket.setTcpNoDelay(true);
    OutputStream out = socket.getOutputStream();
    Threads.start(
        "heartbeat",
        () -> {
          while (true) {
            MILLISECONDS.sleep(400);
            out.write(heartbeat);
          }
        });
    return new Publisher() {
      @Override
      public void send(int number) throws IOException {
        out.write(frame.apply(number));
      }

      @Override
      public void close() throws IOException {
        socket.close();
      }
    };
  }

  /** For a body under 128 bytes. */
  private static byte[] mqttPacket(int type, byte[]... parts) {
    byte[] body = joined(parts);
    return joined(new byte[] {(byte) type, (byte) body.length}, body);
  }

  private static byte[] mqttText(String text) {
    return joined(new byte[] {0, (byte) text.length()}, text.getBytes(UTF_8));
  }

  private static byte[] joined(byte[]... parts) {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    Stream.of(parts).forEach(all::writeBytes);
    return all.toByteArray();
  }
}
