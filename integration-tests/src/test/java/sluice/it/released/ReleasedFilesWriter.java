package sluice.it.released;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.File;
import java.io.IOException;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.junit.jupiter.api.Test;
import sluice.it.released.Released.Backlog;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Clients;

/**
 * Writes the stores, the log and the release's answers in {@link Released#FOLDER}. No build runs it
 * unasked, since it must be given the released jar.
 */
class ReleasedFilesWriter extends BrokerTest {
  private static final int BODY_BYTES = 300;

  private Broker broker;

  @Test
  void write() throws Exception {
    broker =
        start(
            Released.broker()
                .withPolicy(Released.POLICY + "report: {directory: logs, interval: 200 ms}\n"));
    for (Backlog backlog : Released.backlogs()) {
      if (!backlog.subscriber().isEmpty()) {
        take(backlog, 0);
      }
    }
    send(connect("plain", false), Released.ORDINARY, "ordinary");
    send(connect("plain", false), Released.URGENT, "urgent");
    // Artemis stores the mark of an OpenWire client under another name.
    send(connect("vip-own", false), Released.FROM_VIP.subList(0, 5), "ordinary");
    send(connect("vip-openwire", true), Released.FROM_VIP.subList(5, 10), "ordinary");
    for (Backlog backlog : Released.backlogs()) {
      if (backlog.taken() > 0) {
        take(backlog, backlog.taken());
      }
    }
    assertThat(broker.jvm().awaitExit()).isZero();

    packStore(Released.dataOf(broker));
    if (Matrix.kind() == BrokerKind.CLASSIC_6) {
      keepLog();
      keep("report.json", Released.reportOnLog());
      keep("explained.json", Released.explainEveryKey());
    }
  }

  /** OpenWire's ids would otherwise hold the machine's name. */
  private Connection connect(String clientId, boolean openWire) throws JMSException {
    if (Matrix.kind().isArtemis() && !openWire) {
      return clients.connect(broker.nativeUrl() + "?consumerWindowSize=0", clientId);
    }
    ActiveMQConnectionFactory factory = new ActiveMQConnectionFactory(broker.url());
    factory.setConnectionIDPrefix("ID:test");
    factory.setClientID(clientId);
    factory.setWatchTopicAdvisories(false);
    factory.getPrefetchPolicy().setAll(0);
    return clients.adopt(factory.createConnection());
  }

  private void send(Connection connection, List<Integer> numbers, String kind) throws JMSException {
    try (connection) {
      Session session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
      for (String name :
          Released.backlogs().stream().map(Backlog::destination).distinct().toList()) {
        MessageProducer producer = session.createProducer(Clients.destination(session, name));
        // Artemis's ids hold the machine's hardware address.
        producer.setDisableMessageID(true);
        for (int number : numbers) {
          BytesMessage message = session.createBytesMessage();
          message.writeBytes(Traffic.body(number, BODY_BYTES));
          message.setStringProperty("kind", kind);
          producer.send(message);
        }
      }
    }
  }

  private void take(Backlog backlog, int count) throws JMSException {
    String clientId = backlog.subscriber().isEmpty() ? "worker" : backlog.subscriber();
    try (Connection connection = connect(clientId, false)) {
      MessageConsumer consumer =
          backlog.open(connection.createSession(false, Session.AUTO_ACKNOWLEDGE));
      assertThat(Traffic.receive(consumer, count)).isEqualTo(Released.SORTED.subList(0, count));
    }
  }

  /** Lock files hold no messages, and Artemis's names the machine. */
  private static void packStore(Path data) throws IOException {
    try (Stream<Path> all = Files.walk(data);
        ZipOutputStream zip = new ZipOutputStream(Files.newOutputStream(Released.store()))) {
      for (Path file : all.filter(Files::isRegularFile).sorted().toList()) {
        if (!file.getFileName().toString().endsWith("lock")) {
          zip.putNextEntry(new ZipEntry(data.relativize(file).toString()));
          Files.copy(file, zip);
        }
      }
    }
  }

  /** Takes the temporary folder out of the places that the log gives for policies. */
  private void keepLog() throws IOException {
    String folder = URLEncoder.encode(broker.policyFile().getParent() + File.separator, UTF_8);
    try (Stream<Path> logs = Files.list(broker.logs())) {
      Path log = logs.filter(file -> file.toString().endsWith(".hlog")).findFirst().orElseThrow();
      Files.writeString(Released.LOG, Files.readString(log).replace(folder, ""));
    }
  }

  private static void keep(String file, JsonNode answer) throws IOException {
    Files.writeString(Released.FOLDER.resolve(file), answer.toPrettyString() + "\n");
  }
}
