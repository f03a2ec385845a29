package sluice.it.application;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.next;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.application.support.BootApplication;
import sluice.it.application.support.LinkAll;
import sluice.it.support.Backlogs;
import sluice.it.support.BrokerTest;
import sluice.it.support.FatJar;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/** Applications and clients as they are shipped. */
@Tag(Matrix.ONCE)
class PackagedApplicationsIT extends BrokerTest {
  private static final Path COMPANIONS =
      Path.of(System.getProperty("sluice.brokers"), "companions");

  @TempDir Path folder;

  @Test
  @Tag(Matrix.SLOW)
  void aSpringBootFatJarKeepsToItsLimitAndPassesUrgencyOn() throws Exception {
    Broker stock = start(Matrix.broker(BrokerKind.CLASSIC_6, Runtime.version().feature()));
    Path policy =
        Files.writeString(
            folder.resolve("qos.yaml"),
            """
        policies:
          - {name: jobs, when: {queue: jobs}, limit: {concurrent: 2}}
          - {when: {queue: jobs, selector: urgent}, importance: critical}
          - {when: {queue: results}, importance: inherit, set-jms-priority: true}
        """);
    Path jar =
        FatJar.write(
            folder.resolve("worker.jar"),
            COMPANIONS.resolve("spring-boot-loader.jar"),
            BootApplication.class.getName());
    try (Jvm worker =
        new Jvm(
            Jvm.ownHome(),
            List.of(
                "-XX:TieredStopAtLevel=1",
                "-javaagent:" + Jvm.agentJar() + "=" + policy,
                "-jar",
                jar.toString(),
                "--spring.activemq.broker-url=" + stock.url()))) {
      worker.awaitLine("host: ready", 0);
      Traffic.send(
          clients.session(stock.url(), null),
          "queue://jobs",
          200,
          100,
          NON_PERSISTENT,
          Backlogs.urgentIf(number -> number % 10 == 0));

      MessageConsumer results = clients.consumer(stock.url(), null, "queue://results");
      List<Integer> priorities = new ArrayList<>();
      while (priorities.size() < 200) {
        Message result = next(results);
        assertThat(result.getBody(String.class)).as("calls at once").isIn("1", "2");
        priorities.add(result.getJMSPriority());
      }
      assertThat(priorities).containsOnly(4, 9).filteredOn(priority -> priority == 9).hasSize(20);
      assertThat(Jvm.command("detach", worker.pid()).output())
          .containsExactly(worker.pid() + ": detached");
      assertThat(worker.awaitLine("'jobs': ", 0)).contains("200 messages received, end to end");
      assertThat(worker.output()).noneMatch(line -> line.contains("unmanaged"));
    }
  }

  @ParameterizedTest
  @CsvSource({
    "com.ibm.mq.allclient, com.ibm.mq.jms, com.ibm.msg.client.jms",
    "com.ibm.mq.jakarta.client, com.ibm.mq.jakarta.jms, com.ibm.msg.client.jakarta.jms"
  })
  @Tag(Matrix.SLOW)
  void ibmMqsClientIsHookedAndVerifies(String artifact, String api, String inner) throws Exception {
    Path jar = COMPANIONS.resolve(artifact + ".jar");
    Path policy = Files.writeString(folder.resolve("qos.yaml"), "capacity: {send: 1 MB/s}");
    String classPath =
        String.join(
            File.pathSeparator,
            jar.toString(),
            COMPANIONS.resolve("jakarta.jms-api.jar").toString(),
            COMPANIONS.resolve("json.jar").toString(),
            System.getProperty("java.class.path"));
    try (Jvm client =
        new Jvm(
            Jvm.ownHome(),
            List.of(
                "-javaagent:" + Jvm.agentJar() + "=" + policy,
                "-Xlog:redefine+class+load=info",
                "-Dcom.ibm.msg.client.commonservices.log.status=OFF",
                "-cp",
                classPath,
                LinkAll.class.getName(),
                jar.toString(),
                api + ".MQConnectionFactory",
                String.valueOf(Broker.freePort())))) {
      client.awaitLine("host: ready", 0);
      // A detach redefines exactly the classes that were hooked, and the JVM lists them.
      Jvm.command("detach", client.pid());
      client.awaitLine("[sluice] detached", 0);

      assertThat(client.output())
          .anyMatch(line -> line.contains("a JMS client found"))
          .anyMatch(line -> line.startsWith("host: JMSWMQ0018"))
          .noneMatch(line -> line.contains("unmanaged"));
      for (String hooked :
          List.of(
              api + ".MQMessageProducer",
              api + ".MQMessageConsumer",
              api + ".MQTopicPublisher",
              api + ".MQQueueBrowser",
              inner + ".internal.JmsMessageProducerImpl",
              inner + ".internal.JmsProducerImpl",
              inner + ".internal.JmsConsumerImpl",
              inner + ".internal.JmsSessionImpl",
              inner + ".internal.JmsMessageConsumerImpl$JmsProviderMessageListener")) {
        assertThat(client.output())
            .as(hooked)
            .anyMatch(line -> line.startsWith("linked " + hooked + " "))
            .anyMatch(line -> line.contains("redefined name=" + hooked + ","));
      }
    }
  }
}
