package sluice.it.operating;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import jakarta.jms.MessageConsumer;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.slf4j.LoggerFactory;
import sluice.it.application.support.MemoryConsumer;
import sluice.it.support.Matrix;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/**
 * The logging libraries of the brokers' distributions, in an application that has set them up or
 * not.
 */
@Tag(Matrix.ONCE)
@Tag(Matrix.SLOW)
class HostLoggingIT {
  private static final String LOG4J_1 =
      """
      log4j.rootLogger=%s, file
      log4j.logger.org.apache.activemq=INFO
      log4j.appender.file=org.apache.log4j.FileAppender
      log4j.appender.file.file=%s
      log4j.appender.file.layout=org.apache.log4j.PatternLayout
      log4j.appender.file.layout.ConversionPattern=%%p %%c %%m%%n
      """;
  private static final String LOG4J_2 =
      """
      rootLogger.level=%s
      rootLogger.appenderRef.file.ref=file
      logger.broker.name=org.apache.activemq
      logger.broker.level=INFO
      appender.file.type=File
      appender.file.name=file
      appender.file.fileName=%s
      appender.file.layout.type=PatternLayout
      appender.file.layout.pattern=%%p %%c %%m%%n
      """;

  @TempDir Path folder;

  @ParameterizedTest
  @CsvSource({
    "CLASSIC_5, INFO, sluice",
    "CLASSIC_5, WARN, org.apache.activemq.sluice",
    "ARTEMIS_2_31, INFO, sluice",
    "ARTEMIS_2_56, INFO, sluice",
    "ARTEMIS_2_56, OFF, org.apache.activemq.sluice"
  })
  void linesAreInTheHostsFileAtTheirLevels(BrokerKind kind, String rootLevel, String logger)
      throws Exception {
    Path log = folder.resolve("host.log");
    Files.writeString(
        folder.resolve(kind.isArtemis() ? "log4j2.properties" : "log4j.properties"),
        (kind.isArtemis() ? LOG4J_2 : LOG4J_1).formatted(rootLevel, log));
    try (Jvm host = run(kind)) {
      Files.writeString(folder.resolve("qos.yaml"), "'${env:PATH} {} %n': 1");
      await().atMost(60, SECONDS).until(() -> Files.readString(log).contains("last good policy"));

      assertThat(Files.readAllLines(log))
          .satisfiesExactly(
              line ->
                  assertThat(line).startsWith("INFO " + logger + " [sluice] a JMS client found"),
              line ->
                  assertThat(line)
                      .startsWith("WARN " + logger + " [sluice] ")
                      .contains("'$\\{env:PATH} {} %n'"));
      assertThat(host.output()).noneMatch(line -> line.contains("[sluice]"));
    }
  }

  @ParameterizedTest
  @EnumSource(names = {"CLASSIC_5", "ARTEMIS_2_31", "ARTEMIS_2_56"})
  void aLibraryWithoutConfigurationLosesNoLine(BrokerKind kind) throws Exception {
    try (Jvm host = run(kind)) {
      assertThat(host.awaitLine("a JMS client found", 0)).startsWith("[sluice] ");
    }
  }

  private Jvm run(BrokerKind kind) throws Exception {
    List<String> classPath = new ArrayList<>(List.of(folder.toString()));
    for (Class<?> type : List.of(Host.class, MessageConsumer.class)) {
      classPath.add(
          Path.of(type.getProtectionDomain().getCodeSource().getLocation().toURI()).toString());
    }
    try (Stream<Path> jars = Files.walk(kind.home().resolve("lib"))) {
      jars.filter(jar -> jar.getFileName().toString().matches("(slf4j|log4j|reload4j).*"))
          .forEach(jar -> classPath.add(jar.toString()));
    }
    Path policy = Files.writeString(folder.resolve("qos.yaml"), "policies: []");
    Jvm host =
        new Jvm(
            Jvm.ownHome(),
            List.of(
                "-XX:TieredStopAtLevel=1",
                "-javaagent:" + Jvm.agentJar() + "=" + policy,
                "-cp",
                String.join(File.pathSeparator, classPath),
                Host.class.getName()));
    host.awaitLine("host: ready", 0);
    return host;
  }

  /** Starts its logging, and then uses JMS. */
  static final class Host {
    public static void main(String[] arguments) throws Exception {
      LoggerFactory.getLogger("host").debug("starting");
      new MemoryConsumer(MemoryConsumer.queueOf(0)).receive(1);
      System.out.println("host: ready");
      System.in.read();
    }
  }
}
