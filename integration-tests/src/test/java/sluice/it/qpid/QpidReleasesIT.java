package sluice.it.qpid;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.Session;
import java.beans.Expression;
import java.io.File;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Jvm;

/**
 * The jar on every release of Broker-J that its page names, on its stores and its older protocols.
 */
@Tag(Matrix.SLOW)
class QpidReleasesIT extends QpidTest {
  private static final String USUAL = "9.2.0";

  @ParameterizedTest
  @MethodSource("sluice.it.qpid.QpidReleases#listed")
  void everyHookFitsAndBothDirectionsArePaced(String version) throws Exception {
    String libraries = QpidReleases.broker(version);
    assertThat(problemsOf(libraries)).isEmpty();

    broker =
        start(
            qpid()
                .withLibraries(libraries)
                .withPolicy(
                    """
        policies:
          - {limit: {rate: 1/h}, window: 2}
          - {when: {operation: publish}, limit: {rate: 200/s}}
        """));
    Inbox inbox = Inbox.of(consumer("topic://news"));
    long startNanos = System.nanoTime();
    send("topic://news", 100);
    assertThat(Duration.ofNanos(System.nanoTime() - startNanos))
        .isGreaterThan(Duration.ofMillis(400));
    inbox.awaitAll(1);

    enforce("policies: [{limit: {rate: 500/s}, window: 2}]");
    inbox.awaitAll(100);
    assertThat(broker.sluiceLines().get(0)).contains("Qpid Broker-J " + version + " found");
  }

  @ParameterizedTest
  @CsvSource({"DERBY, broker-plugins-derby-store", "BDB, bdbstore com.sleepycat:je:18.3.12"})
  void whatWasHeldOutlastsACrashAndIsPacedAgain(String type, String modules) throws Exception {
    Broker stored = qpid().withLibraries(QpidReleases.broker(USUAL, modules.split(" ", -1)));
    broker =
        start(
            stored
                .with("type", type)
                .withFlag(
                    "-Dderby.stream.error.file=" + stored.policyFile().resolveSibling("derby.log"))
                .withPolicy(ONE_AN_HOUR));
    send("queue://jobs", 50);
    Session session = session(Session.SESSION_TRANSACTED);
    assertThat(Traffic.receive(session.createConsumer(session.createQueue("jobs")), 1))
        .containsExactly(0);
    session.commit();

    broker.jvm().close();
    clients.abandon();
    broker.start();

    Inbox inbox = Inbox.of(consumer("queue://jobs"));
    eventually().until(() -> broker.count("jobs") == 48);
    assertThat(inbox.numbers()).containsExactly(1);
    enforce("policies: [{limit: {rate: 200/s}}]");
    assertThat(inbox.awaitAtLeast(49)).isEqualTo(Traffic.numbers(50).subList(1, 50));
  }

  @ParameterizedTest
  @ValueSource(strings = {"0-91", "0-10"})
  void theConsumersOfAnOlderProtocolArePacedAndItsProducersAreNamed(String protocol)
      throws Exception {
    broker =
        start(
            qpid()
                .withLibraries(
                    QpidReleases.broker(
                        USUAL,
                        "broker-plugins-amqp-0-8-protocol",
                        "broker-plugins-amqp-0-10-protocol"))
                .with("roles", "ann:crew")
                .withPolicy(
                    """
            policies:
              - {when: {queue: jobs}, limit: {rate: 1/h}}
              - {when: {topic: gps.car}, limit: {rate: 1/h}}
              - {when: {operation: publish}, limit: {rate: 1/h}}
            """));
    String libraries =
        QpidReleases.resolve(
            List.of(
                "org.apache.qpid:qpid-client:6.4.0",
                "org.apache.geronimo.specs:geronimo-jms_1.1_spec:1.1.1"));
    String own =
        Path.of(OlderClient.class.getProtectionDomain().getCodeSource().getLocation().toURI())
            .toString();
    try (Jvm client =
        new Jvm(
            Jvm.ownHome(),
            List.of(
                "-Dqpid.amqp.version=" + protocol,
                "-cp",
                own + File.pathSeparator + libraries,
                OlderClient.class.getName(),
                broker.url()))) {
      client.awaitLine("sent", 0);
      client.awaitLine("got queue 0", 0);
      client.awaitLine("got topic 0", 0);
      assertThat(status()).contains(": working", "producers that speak AMQP 0-8 to 0-10");
      assertThat(client.output()).filteredOn(line -> line.startsWith("got")).hasSize(2);

      enforce("policies: [{limit: {rate: 200/s}, window: 2}]");
      for (String kind : List.of("queue", "topic")) {
        client.awaitLine("got " + kind + " " + (OlderClient.MESSAGES - 1), 0);
        assertThat(client.output())
            .filteredOn(line -> line.startsWith("got " + kind))
            .isEqualTo(
                Traffic.numbers(OlderClient.MESSAGES).stream()
                    .map(number -> "got " + kind + " " + number)
                    .toList());
      }
    }
  }

  /** The client of another broker is the one that has this call. */
  @Test
  void aBasicGetIsNeverToldThatAHeldQueueIsEmpty() throws Exception {
    broker =
        start(
            qpid()
                .withLibraries(QpidReleases.broker(USUAL, "broker-plugins-amqp-0-8-protocol"))
                .with("roles", "guest:crew")
                .withPolicy(ONE_AN_HOUR));
    List<URL> jars = new ArrayList<>();
    for (String jar :
        QpidReleases.resolve(List.of("com.rabbitmq:amqp-client:5.21.0"))
            .split(File.pathSeparator, -1)) {
      jars.add(Path.of(jar).toUri().toURL());
    }
    try (URLClassLoader loader =
        new URLClassLoader(jars.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      Object factory =
          loader.loadClass("com.rabbitmq.client.ConnectionFactory").getConstructor().newInstance();
      call(factory, "setUri", broker.nativeUrl() + "/" + Broker.LOOPBACK);
      try (AutoCloseable connection = (AutoCloseable) call(factory, "newConnection")) {
        Object channel = call(connection, "createChannel");
        for (int number = 0; number < 3; number++) {
          call(channel, "basicPublish", "", "jobs", null, Traffic.body(number, 10));
        }
        for (int number = 0; number < 3; number++) {
          Object body = call(call(channel, "basicGet", "jobs", true), "getBody");
          assertThat(Traffic.numberOf((byte[]) body)).isEqualTo(number);
        }
      }
    }
    assertThat(status()).contains(": working", "polls with basic.get");
  }

  private static Object call(Object target, String method, Object... arguments) throws Exception {
    return new Expression(target, method, arguments).getValue();
  }

  /** The check needs the agent's inner classes, which must stay off this class path. */
  private static Collection<?> problemsOf(String libraries) throws Exception {
    URL[] agent = {
      Jvm.agentJar().resolveSibling("test-classes").toUri().toURL(),
      Jvm.agentJar().toUri().toURL(),
      URI.create("jar:" + Jvm.agentJar().toUri() + "!/isolated/").toURL()
    };
    try (URLClassLoader loader = new URLClassLoader(agent, ClassLoader.getPlatformClassLoader())) {
      return (Collection<?>)
          loader
              .loadClass("sluice.agent.instrument.ReleaseCheck")
              .getMethod("problemsOf", String.class, List.class)
              .invoke(
                  null,
                  "Qpid",
                  Stream.of(libraries.split(File.pathSeparator, -1)).map(Path::of).toList());
    }
  }
}
