package sluice.it.application;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;
import sluice.testbed.host.Container;

/** A {@code javax.jms} 1.1 application under the class loaders of application servers. */
@Tag(Matrix.ONCE)
class ContainersIT extends BrokerTest {
  private static final String POLICY =
      """
      capacity: {send: 1 MB/s, handlers: 2}
      policies:
        - {when: {queue: in, selector: "JMSPriority = 4"}, importance: high}
        - {when: {queue: out}, importance: inherit, set-jms-priority: true, async: true}
      """;

  private Broker broker;

  @BeforeAll
  void startBroker() throws Exception {
    broker = Matrix.broker(BrokerKind.CLASSIC_5, Runtime.version().feature()).start();
    Files.writeString(broker.policyFile(), POLICY);
  }

  @AfterAll
  void stopBroker() throws Exception {
    broker.close();
  }

  @ParameterizedTest(name = "on Java {0}")
  @ValueSource(ints = {8, 17, 25})
  void theHostCanStillInstallItsOwnLogManagerAndMBeanServer(int java) throws Exception {
    List<String> output = run(java, "configure", "-verbose:class");

    assertThat(output)
        .contains("host: priority 7, OwnLogManager, own-server, beans of agents: 1")
        .noneMatch(line -> line.contains("javax.imageio"));
    assertThat(output)
        .filteredOn(line -> line.contains("[sluice]"))
        .first()
        .asString()
        .contains("a JMS client found", "loaded (2 policies)");
    assertThat(output).noneMatch(line -> line.contains("WARNING") || line.contains("unmanaged"));
  }

  @Test
  void aBundleIsGovernedAndOneThatHidesTheBridgeIsNamedOnce() throws Exception {
    assertThat(run(17, "hide-bootstrap")).contains("host: priority 7");

    List<String> hidden = run(17, "hide-all");
    assertThat(hidden).contains("host: priority 4");
    assertThat(hidden)
        .filteredOn(line -> line.startsWith("[sluice]"))
        .singleElement()
        .asString()
        .contains("run unmanaged");
  }

  @ParameterizedTest(name = "on Java {0}, {1}")
  @CsvSource({"8, redeploy", "17, redeploy", "17, redeploy-with-shared-api"})
  @Tag(Matrix.SLOW)
  void fiftyRedeploysLeaveNoClassLoader(int java, String task) throws Exception {
    assertThat(run(java, task, "-XX:SoftRefLRUPolicyMSPerMB=0"))
        .contains("host: [priority 7], loaders kept: 0");
  }

  private List<String> run(int java, String task, String... flags) throws Exception {
    List<String> arguments = new ArrayList<>(List.of(flags));
    // Without the client's own timer threads, which would keep a loader for a while.
    String url = broker.url() + "?useInactivityMonitor=false";
    Collections.addAll(
        arguments,
        "-XX:TieredStopAtLevel=1",
        "-javaagent:" + Jvm.agentJar() + "=" + broker.policyFile(),
        "-cp",
        Path.of(Container.class.getProtectionDomain().getCodeSource().getLocation().toURI())
            .toString(),
        Container.class.getName(),
        url,
        BrokerKind.CLASSIC_5.home().resolve("lib").toString(),
        task);
    try (Jvm jvm = new Jvm(Matrix.javaHome(java), arguments)) {
      // Fifty redeploys keep a core busy for 15 s, and other tests share it.
      assertThat(jvm.awaitExit(240)).as("%s", jvm.output()).isZero();
      return jvm.output();
    }
  }
}
