package sluice.it.released;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Clients;
import sluice.testbed.Reports;

/** The files that release 0.1.0 wrote or read, and what is in its stores. */
final class Released {
  static final Path FOLDER = Path.of("src/test/resources/sluice/it/released");

  static final Path LOG = FOLDER.resolve("broker.hlog");

  /** Only a stored mark tells that a message came from a {@code vip} client. */
  static final String POLICY =
      """
      policies:
        - {name: urgent, when: {selector: "kind = 'urgent'"}, importance: high}
        - {name: vip, when: {operation: publish, client-id: "vip-*"}, importance: critical}
      """;

  /** Each destination was sent these, in this order. */
  static final List<Integer> ORDINARY = range(0, 40);

  static final List<Integer> URGENT = range(40, 50);
  static final List<Integer> FROM_VIP = range(50, 60);

  static final List<Integer> SORTED =
      Stream.of(FROM_VIP, URGENT, ORDINARY).flatMap(List::stream).toList();

  private static final List<String> QUESTIONS =
      List.of(
          "--topic=images.a --user=crew-1 --link=satellite --size=1MB --property=kind=rescue",
          "--topic=gps.a --user=crew-1",
          "--queue=jobs",
          "--queue=reports --node=base",
          "--queue=results.a --operation=publish --client-id=worker-1");

  /**
   * A queue or durable subscription in the store.
   *
   * @param subscriber the client id and name of a subscription; empty for a queue
   * @param taken how many of {@link #SORTED} were consumed before the broker stopped
   */
  record Backlog(String destination, String subscriber, int taken) {
    MessageConsumer open(Session session) throws JMSException {
      Destination target = Clients.destination(session, destination);
      return subscriber.isEmpty()
          ? session.createConsumer(target)
          : session.createDurableSubscriber((Topic) target, subscriber);
    }
  }

  private Released() {}

  /** On Artemis, most of the second queue is in pages. */
  static List<Backlog> backlogs() {
    List<Backlog> everywhere =
        List.of(
            new Backlog("queue://jobs", "", 3),
            new Backlog("queue://spilling.jobs", "", 0),
            new Backlog("topic://news", "only", 3));
    // The release did not sort a topic with several durable subscribers on Classic 5.
    List<Backlog> shared =
        Matrix.kind() == BrokerKind.CLASSIC_5
            ? List.of()
            : List.of(
                new Backlog("topic://shared", "ahead", 13),
                new Backlog("topic://shared", "behind", 0));
    return Stream.concat(everywhere.stream(), shared.stream()).toList();
  }

  /** One that has small journal files. */
  static Broker broker() throws IOException {
    Broker broker = Matrix.broker().with("persistent", true);
    return Matrix.kind().isArtemis()
        ? broker.with("families", true)
        : broker.with("store", 1 << 30);
  }

  static Path dataOf(Broker broker) {
    return broker.policyFile().resolveSibling("data");
  }

  /** That of this run's broker. */
  static Path store() {
    return FOLDER.resolve(Matrix.kind().name().toLowerCase(Locale.ROOT).replace('_', '-') + ".zip");
  }

  static void unpackStore(Path folder) throws IOException {
    try (ZipInputStream zip = new ZipInputStream(Files.newInputStream(store()))) {
      for (ZipEntry entry; (entry = zip.getNextEntry()) != null; ) {
        Path file = folder.resolve(entry.getName());
        Files.createDirectories(file.getParent());
        Files.copy(zip, file);
      }
    }
  }

  /** What the jar under test says of the policy file, by the question that was asked. */
  static JsonNode explainEveryKey() throws IOException, InterruptedException {
    String file = FOLDER.resolve("every-key.yaml").toString();
    ObjectNode answers = JsonNodeFactory.instance.objectNode();
    answers.set("policies", Reports.json("check", file).get("policies"));
    for (String question : QUESTIONS) {
      List<String> words = new ArrayList<>(List.of("explain", file));
      words.addAll(List.of(question.split(" ")));
      answers.set(question, Reports.json(words.toArray(String[]::new)));
    }
    return answers;
  }

  static JsonNode reportOnLog() throws IOException, InterruptedException {
    return Reports.json("report", LOG.toString());
  }

  private static List<Integer> range(int from, int to) {
    return IntStream.range(from, to).boxed().toList();
  }
}
