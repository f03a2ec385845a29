package sluice.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.eclipse.paho.client.mqttv3.MqttClient;
import org.eclipse.paho.client.mqttv3.persist.MemoryPersistence;
import sluice.testbed.Clients;
import sluice.testbed.Threads;

/** A topic subscriber in each protocol. It is subscribed when the call returns. */
public enum Protocol {
  OPENWIRE("tcp") {
    @Override
    public AutoCloseable subscribe(int port, String topic, Inbox inbox) throws Exception {
      return listen(new Clients().connect("tcp://127.0.0.1:" + port, null), topic, inbox);
    }
  },
  CORE("tcp") {
    @Override
    public AutoCloseable subscribe(int port, String topic, Inbox inbox) throws Exception {
      return listen(new Clients().connect("core://127.0.0.1:" + port, null), topic, inbox);
    }
  },
  AMQP("amqp") {
    @Override
    public AutoCloseable subscribe(int port, String topic, Inbox inbox) throws Exception {
      return listen(
          new JmsConnectionFactory("amqp://127.0.0.1:" + port).createConnection(), topic, inbox);
    }
  },
  MQTT("mqtt") {
    @Override
    public AutoCloseable subscribe(int port, String topic, Inbox inbox) throws Exception {
      MqttClient client =
          new MqttClient(
              "tcp://127.0.0.1:" + port, MqttClient.generateClientId(), new MemoryPersistence());
      client.connect();
      client.subscribe(
          topic.replace('.', '/'),
          1,
          (name, message) -> inbox.add(Traffic.numberOf(message.getPayload())));
      return () -> {
        client.disconnect(0);
        client.close();
      };
    }
  },
  STOMP("stomp") {
    @Override
    public AutoCloseable subscribe(int port, String topic, Inbox inbox) throws Exception {
      Socket socket = new Socket(InetAddress.getLoopbackAddress(), port);
      InputStream in = new BufferedInputStream(socket.getInputStream());
      socket.getOutputStream().write("CONNECT\naccept-version:1.2\nhost:x\n\n\0".getBytes(UTF_8));
      readFrameBody(in);
      socket
          .getOutputStream()
          .write(
              ("SUBSCRIBE\nid:1\nreceipt:1\ndestination:"
                      + (Matrix.kind().isArtemis() ? "" : "/topic/")
                      + topic
                      + "\n\n\0")
                  .getBytes(UTF_8));
      readFrameBody(in);
      Threads.start(
          "stomp",
          () -> {
            while (true) {
              inbox.add(Traffic.numberOf(readFrameBody(in)));
            }
          });
      return socket;
    }
  };

  public final String scheme;

  Protocol(String scheme) {
    this.scheme = scheme;
  }

  /** Those that the broker under test speaks. */
  public static Stream<Protocol> spoken() {
    return Stream.of(values()).filter(protocol -> protocol != CORE || Matrix.kind().isArtemis());
  }

  public abstract AutoCloseable subscribe(int port, String topic, Inbox inbox) throws Exception;

  private static AutoCloseable listen(Connection connection, String topic, Inbox inbox)
      throws JMSException {
    Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    session
        .createConsumer(session.createTopic(topic))
        .setMessageListener(message -> inbox.add(Traffic.numberOf(message)));
    connection.start();
    return connection;
  }

  private static byte[] readFrameBody(InputStream in) throws IOException {
    StringBuilder head = new StringBuilder();
    while (head.toString().isBlank() || head.indexOf("\n\n", 1) < 0) {
      int c = in.read();
      if (c < 0) {
        throw new IOException("closed");
      }
      head.append((char) c);
    }
    int length =
        head.toString()
            .lines()
            .filter(line -> line.startsWith("content-length:"))
            .mapToInt(line -> Integer.parseInt(line.substring(15)))
            .findFirst()
            .orElse(0);
    return Arrays.copyOf(in.readNBytes(length + 1), length);
  }
}
