package sluice.it;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Session;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testbed.Reports;

/** The brokers' own distributions and daemon scripts, with the one line that the manual gives. */
@Tag(Matrix.ONCE)
class InstallationsIT extends BrokerTest {
  @TempDir Path folder;
  private Process process;
  private int port;
  private String flag;

  /** Where the script under test notes the daemon that it has started. */
  private Path pidFile;

  @BeforeEach
  void writePolicy() throws IOException {
    assumeTrue(File.separatorChar == '/', "the start scripts need a POSIX shell");
    pidFile = null;
    port = Broker.freePort();
    Path policy =
        Files.writeString(
            folder.resolve("qos.yaml"), "policies: [{when: {queue: held}, limit: {rate: 1/h}}]");
    flag = "-javaagent:" + Jvm.agentJar() + "=" + policy;
  }

  @AfterEach
  void stopBroker() throws Exception {
    clients.close();
    if (pidFile != null && Files.exists(pidFile)) {
      ProcessHandle daemon = ProcessHandle.of(Long.parseLong(pid())).orElse(null);
      if (daemon != null) {
        daemon.descendants().forEach(ProcessHandle::destroyForcibly);
        daemon.destroyForcibly();
        await().until(() -> daemon.info().command().isEmpty());
      }
    }
    if (process != null) {
      List<ProcessHandle> started =
          Stream.concat(process.descendants(), Stream.of(process.toHandle())).toList();
      started.forEach(ProcessHandle::destroyForcibly);
      process.waitFor();
    }
  }

  @Test
  @Tag(Matrix.SLOW)
  void binActivemq() throws Exception {
    Path home = BrokerKind.CLASSIC_5.home();
    Path conf = Files.createDirectory(folder.resolve("conf"));
    for (String file : List.of("credentials.properties", "log4j.properties")) {
      Files.copy(home.resolve("conf").resolve(file), conf.resolve(file));
    }
    Files.writeString(
        conf.resolve("activemq.xml"),
        Files.readString(home.resolve("conf/activemq.xml"))
            .replace("0.0.0.0:61616", "127.0.0.1:" + port)
            .replaceAll(".*(0\\.0\\.0\\.0|<import resource).*", ""));
    // The script reads this file in place of bin/env, which would open a JMX port.
    Files.writeString(
        folder.resolve(".activemqrc"),
        "ACTIVEMQ_SUNJMX_START=-Dno.jmx\nACTIVEMQ_OPTS=\"$ACTIVEMQ_OPTS " + flag + "\"\n");
    pidFile = folder.resolve("activemq.pid");
    run(
        Map.of(
            "HOME",
            folder.toString(),
            "ACTIVEMQ_CONF",
            conf.toString(),
            "ACTIVEMQ_DATA",
            folder.toString(),
            "ACTIVEMQ_TMP",
            folder.toString()),
        home.resolve("bin/activemq").toString(),
        "start");
    assertManaged("ActiveMQ Classic 5.16", folder.resolve("activemq.log"));
  }

  @ParameterizedTest
  @EnumSource(names = {"ARTEMIS_2_31", "ARTEMIS_2_56"})
  @Tag(Matrix.SLOW)
  void binArtemis(BrokerKind kind) throws Exception {
    Path instance = folder.resolve("instance");
    String options =
        "--silent --user a --password a --allow-anonymous --no-web --no-autotune --nio --host 127.0.0.1 --no-amqp-acceptor --no-hornetq-acceptor --no-mqtt-acceptor --no-stomp-acceptor --default-port "
            + port;
    run(
        Map.of(),
        Stream.concat(
                Stream.of(
                    kind.home().resolve("bin/artemis").toString(), "create", instance.toString()),
                Stream.of(options.split(" ", -1)))
            .toArray(String[]::new));
    assertThat(process.waitFor()).isZero();
    Path settings = instance.resolve("etc/broker.xml");
    Files.writeString(
        settings, Files.readString(settings).replace("<max-disk-usage>90", "<max-disk-usage>100"));
    Path profile = instance.resolve("etc/artemis.profile");
    Files.writeString(
        profile, Files.readString(profile) + "\nJAVA_ARGS=\"$JAVA_ARGS " + flag + "\"\n");
    String script = instance.resolve("bin/artemis").toString();

    run(Map.of(), script, "version");
    assertThat(process.waitFor()).isZero();
    assertThat(output())
        .as("the command-line tool, which the flag can reach too")
        .doesNotContain("[sluice]");

    pidFile = instance.resolve("data/artemis.pid");
    run(Map.of(), instance.resolve("bin/artemis-service").toString(), "start");
    assertManaged("Artemis 2.", instance.resolve("log/artemis.log"));
  }

  private void run(Map<String, String> environment, String... command) throws IOException {
    ProcessBuilder builder =
        new ProcessBuilder(command)
            .redirectErrorStream(true)
            .redirectOutput(folder.resolve("output").toFile());
    builder.environment().putAll(environment);
    builder.environment().put("JAVA_HOME", Jvm.ownHome().toString());
    process = builder.start();
  }

  private String output() throws IOException {
    return Files.readString(folder.resolve("output"));
  }

  private String pid() throws IOException {
    return Files.readString(pidFile).trim();
  }

  private void assertManaged(String provider, Path log) throws Exception {
    String url = "tcp://127.0.0.1:" + port;
    Session consumer =
        await()
            .atMost(60, SECONDS)
            .ignoreExceptions()
            .until(() -> clients.session(url, null), Objects::nonNull);
    Inbox held = Inbox.of(consumer, "queue://held");
    Inbox free = Inbox.of(consumer, "queue://free");
    send(clients.session(url, null), "queue://held,queue://free", 50);

    free.awaitAll(50);
    assertThat(held.awaitAtLeast(1)).containsExactly(0);
    assertThat(Files.readAllLines(log).stream().filter(line -> line.contains("[sluice]")))
        .singleElement()
        .asString()
        .contains("INFO", provider, "loaded (1 policy)");

    assertThat(Reports.text("status", pid())).contains(": working", provider);
  }
}
