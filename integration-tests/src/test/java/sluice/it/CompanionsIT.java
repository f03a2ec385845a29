package sluice.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Backlogs.urgentIf;
import static sluice.it.support.Traffic.receive;
import static sluice.it.support.Traffic.send;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.FatJar;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;

/** The agent beside what production brokers are packaged in and run with. */
@Tag(Matrix.ONCE)
class CompanionsIT extends BrokerTest {
  private static final String POLICY = "policies: [{when: {selector: urgent}, importance: high}]";
  private static final Path COMPANIONS =
      Path.of(System.getProperty("sluice.brokers"), "companions");

  @TempDir Path folder;

  @ParameterizedTest
  @EnumSource(names = {"CLASSIC_6", "ARTEMIS_2_57"})
  @Tag(Matrix.SLOW)
  void aBrokerEmbeddedInASpringBootFatJar(BrokerKind kind) throws Exception {
    Path jar =
        FatJar.write(
            folder.resolve("application.jar"),
            COMPANIONS.resolve("spring-boot-loader.jar"),
            kind.mainClass());

    assertManaged(
        start(Matrix.broker(kind, Runtime.version().feature()).fromJar(jar).withPolicy(POLICY)));
  }

  @ParameterizedTest(name = "{0}, with the exporter's flag first: {1}")
  @CsvSource({"CLASSIC_6, true", "ARTEMIS_2_56, false"})
  @Tag(Matrix.SLOW)
  void besideThePrometheusJmxExporter(BrokerKind kind, boolean exporterFirst) throws Exception {
    String address = Broker.LOOPBACK + ":" + Broker.freePort();
    Path rules =
        Files.writeString(
            folder.resolve("exporter.yaml"), "rules:\n- pattern: java.lang<type=Memory>.*\n");
    String exporter =
        "-javaagent:"
            + COMPANIONS.resolve("jmx_prometheus_javaagent.jar")
            + "="
            + address
            + ":"
            + rules;
    Broker broker = Matrix.broker(kind, Runtime.version().feature());

    assertManaged(
        start(
            exporterFirst
                ? broker.withFlag(exporter).withPolicy(POLICY)
                : broker.withPolicy(POLICY).withFlag(exporter)));
    try (InputStream metrics = URI.create("http://" + address + "/metrics").toURL().openStream()) {
      assertThat(new String(metrics.readAllBytes(), UTF_8)).contains("jmx_scrape_error 0.0");
    }
  }

  private void assertManaged(Broker broker) throws JMSException {
    send(
        clients.session(broker.nativeUrl(), null),
        "queue://jobs",
        3,
        10,
        DeliveryMode.NON_PERSISTENT,
        urgentIf(number -> number == 2));

    assertThat(receive(clients.consumer(broker.nativeUrl(), null, "queue://jobs"), 3))
        .containsExactly(2, 0, 1);
    assertThat(broker.sluiceLines()).singleElement().asString().contains("loaded (1 policy)");
  }
}
