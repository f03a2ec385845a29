package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.sun.tools.attach.VirtualMachine;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.io.File;
import java.io.IOException;
import java.net.ConnectException;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Jmx;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Clients;
import sluice.testbed.Jvm;
import sluice.testbed.Reports;

/**
 * Whatever happens to the logs, the port or the policy file, traffic goes on and {@code status}
 * tells.
 */
@Tag(Matrix.ONCE)
class OutletsIT extends BrokerTest {
  private static final String HELD =
      "policies: [{name: held, when: {queue: held}, limit: {rate: 1/h}}]\n";

  /** The second JVM uses JMS, as a broker's command-line tool can. */
  @Test
  @Tag(Matrix.SLOW)
  void aToolWithTheSameFlagRunsAndSparesTheBrokersReports() throws Exception {
    int port = Broker.freePort();
    Broker broker =
        start(
            Matrix.broker()
                .withPolicy(
                    HELD
                        + "report: {directory: logs, interval: 100 ms, max-size: 1 MB, http: "
                        + port
                        + "}"));
    Inbox inbox = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://free");
    Traffic.send(clients.session(broker.nativeUrl(), null), "queue://free", 10);
    inbox.awaitAll(10);
    await().ignoreExceptions().until(() -> Reports.metrics(port).containsKey("sluice_working"));
    await()
        .ignoreExceptions()
        .until(() -> Files.readString(logsOf(broker).get(0)).contains("Tag="));
    Path log = logsOf(broker).get(0);
    String before = Files.readString(log);

    try (Jvm tool =
        new Jvm(
            Jvm.ownHome(),
            List.of(
                "-XX:TieredStopAtLevel=1",
                "-javaagent:" + Jvm.agentJar() + "=" + broker.policyFile(),
                "-cp",
                System.getProperty("java.class.path"),
                Tool.class.getName(),
                broker.nativeUrl()))) {
      tool.awaitLine("cannot serve metrics on 127.0.0.1:" + port, 0);
      assertThat(inbox.awaitAtLeast(11)).hasSize(11);
      assertThat(tool.awaitExit()).isZero();
    }

    assertThat(Files.readString(log)).startsWith(before);
    assertThat(logsOf(broker))
        .map(path -> path.getFileName().toString().split("-", -1)[0])
        .containsExactly("application", "broker");
    assertThat(Reports.metrics(port))
        .containsEntry(
            "sluice_delivered_messages_total{policy=\"(no policy)\",side=\"broker\"}", 11.0);
    assertThat(Reports.json("report", broker.logs().toString()).path("jvms")).hasSize(2);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aTakenPortIsAWarningAndIsUsedOnceItIsFree() throws Exception {
    Broker broker;
    int port;
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = taken.getLocalPort();
      broker = start(Matrix.broker().withPolicy(HELD + "report: {http: " + port + "}"));
      broker.jvm().awaitLine("cannot serve metrics", 0);
      assertGoverned(broker);
      assertThat(Reports.text("status", broker.jvm().pid()))
          .contains(": working", "warning:", "cannot serve metrics");
      assertThat(Jvm.command("status", broker.jvm().pid(), "--strict").awaitExit()).isEqualTo(1);
    }
    broker.jvm().awaitLine("metrics are now served", 0);
    assertThat(Reports.metrics(port)).containsEntry("sluice_working", 1.0);

    HttpURLConnection post =
        (HttpURLConnection)
            URI.create("http://127.0.0.1:" + port + "/metrics")
                .toURL()
                .openConnection(Proxy.NO_PROXY);
    post.setRequestMethod("POST");
    assertThat(post.getResponseCode()).isEqualTo(405);

    Files.writeString(broker.policyFile(), "policeis: []");
    await()
        .untilAsserted(
            () ->
                assertThat(Reports.metrics(port))
                    .containsEntry("sluice_policy_rejected", 1.0)
                    .containsEntry("sluice_working", 1.0));
    broker.reload(HELD);
    await()
        .untilAsserted(
            () ->
                assertThatThrownBy(() -> Reports.metrics(port))
                    .isInstanceOf(ConnectException.class));
  }

  /** The kernel's limit on a file's size fails a write halfway, as a full disk does. */
  @Test
  @Tag(Matrix.SLOW)
  void aFullDiskTouchesNoTrafficAndLeavesWholeLogs() throws Exception {
    assumeTrue(File.separatorChar == '/', "ulimit needs a POSIX shell");
    Broker broker =
        own(
            Matrix.broker()
                .withLauncher("sh", "-c", "ulimit -f 6; exec \"$@\"", "sh")
                .withFlag("-XX:-UsePerfData")
                .withPolicy(HELD + "report: {directory: logs, interval: 100 ms}"));
    Files.writeString(broker.logs(), "in the way");
    broker.start().jvm().awaitLine("a file is in the way", 0);
    Files.delete(broker.logs());
    broker.jvm().awaitLine("logs are written to", 0);
    broker.jvm().awaitLine("File too large", 0);

    assertGoverned(broker);
    assertThat(Reports.json("report", broker.logs().toString()).path("warnings")).isEmpty();
  }

  @Test
  @Tag(Matrix.SLOW)
  void statusFailsWhereNothingIsGoverned() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy("capacity: {dispatch: 930}"));
    Jvm broken = Jvm.command("status", broker.jvm().pid());
    assertThat(broken.awaitExit()).isEqualTo(1);
    assertThat(String.join("\n", broken.output()))
        .contains("NOT working", "no policy is in force", "qos.yaml:1");

    broker.reload(HELD);
    assertThat(Reports.text("status", broker.jvm().pid()))
        .contains(": working", "never matched: 'held'");

    Reports.text("detach", broker.jvm().pid());
    Jvm absent = Jvm.command("status", broker.jvm().pid());
    assertThat(absent.awaitExit()).isEqualTo(1);
    assertThat(String.join("\n", absent.output())).contains("Sluice is not running");
  }

  @Test
  @Tag(Matrix.SLOW)
  void aNewAttachCountsNoMessageAgain() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .withPolicy(
                    "report: {directory: logs}\npolicies: [{name: all, when: {queue: free}}]"));
    Inbox inbox = Inbox.of(clients.session(broker.nativeUrl(), null), "queue://free");
    Session source = clients.session(broker.nativeUrl(), null);
    Traffic.send(source, "queue://free", 10);
    inbox.awaitAll(10);
    Reports.text("detach", broker.jvm().pid());
    Reports.text("attach", broker.jvm().pid(), broker.policyFile().toString());
    Traffic.send(source, "queue://free", 5);
    inbox.awaitAtLeast(15);
    clients.close();
    broker.jvm().awaitExit();

    JsonNode all =
        Reports.policy(Reports.json("report", broker.logs().toString()), "broker", "all");
    assertThat(all.at("/counts/delivered").asInt()).isEqualTo(15);
  }

  @Test
  void beansFollowThePolicyFile() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy(HELD));
    assertGoverned(broker);
    VirtualMachine jvm = VirtualMachine.attach(broker.jvm().pid());
    try (JMXConnector connector = Jmx.connect(jvm)) {
      MBeanServerConnection beans = connector.getMBeanServerConnection();
      ObjectName held = new ObjectName("sluice:type=Policy,side=broker,name=\"held\"");
      await().until(() -> beans.isRegistered(held));
      assertThat(beans.getAttribute(held, "Delivered")).isEqualTo(1L);
      assertThat(beans.getAttribute(held, "Waiting")).isEqualTo(49L);
      assertThat(beans.getAttribute(new ObjectName("sluice:type=Agent"), "Working"))
          .isEqualTo(true);

      broker.reload("policies: [{name: 'a,b=\"c*', importance: high}]");
      await()
          .until(
              () ->
                  beans.isRegistered(
                      new ObjectName(
                          "sluice:type=Policy,side=broker,name=" + ObjectName.quote("a,b=\"c*"))));
      assertThat(beans.isRegistered(held)).isFalse();
    } finally {
      jvm.detach();
    }
  }

  private void assertGoverned(Broker broker) throws JMSException {
    Session consumer = clients.session(broker.nativeUrl(), null);
    Inbox held = Inbox.of(consumer, "queue://held");
    Inbox free = Inbox.of(consumer, "queue://free");
    Traffic.send(clients.session(broker.nativeUrl(), null), "queue://held,queue://free", 50);
    free.awaitAll(50);
    assertThat(held.awaitAtLeast(1)).containsExactly(0);
  }

  private static List<Path> logsOf(Broker broker) throws IOException {
    try (Stream<Path> logs = Files.list(broker.logs())) {
      return logs.sorted().toList();
    }
  }

  /** Sends one message, and ends with its input. */
  public static final class Tool {
    private Tool() {}

    public static void main(String[] arguments) throws Exception {
      try (Clients own = new Clients()) {
        Traffic.send(own.session(arguments[0], null), "queue://free", 1);
        System.in.readAllBytes();
      }
    }
  }
}
