package sluice.it.operating;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.send;

import com.sun.tools.attach.VirtualMachine;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Session;
import java.util.Collections;
import javax.management.MBeanServerConnection;
import javax.management.ObjectName;
import javax.management.remote.JMXConnector;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.Backlogs;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Jmx;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.Reports;

/** The commands {@code pause}, {@code override} and {@code resume}. */
class IncidentsIT extends BrokerTest {
  private Inbox listen(Broker broker, String destination) throws Exception {
    return Inbox.of(clients.session(broker.nativeUrl(), null), destination);
  }

  @Test
  void aPauseActsUnderAnObservedFileAndOutlastsAReload() throws Exception {
    String observed = "mode: observe\npolicies: [{limit: {rate: 1/h}}]";
    Broker broker = start(Matrix.broker().withPolicy(observed));
    String pid = broker.jvm().pid();
    Inbox jobs = listen(broker, "queue://jobs");
    Inbox others = listen(broker, "queue://others");
    Session producer = clients.session(broker.nativeUrl(), null);

    assertThat(Reports.text("pause", pid, "--queue", "jobs", "--for", "1h"))
        .startsWith(pid + ": the pause of queue 'jobs' is in force until ");
    send(producer, "queue://jobs,queue://others", 20);
    others.awaitAll(20);
    broker.reload(observed + "\ncapacity: {dispatch: 1 KB/s}");

    assertThat(Reports.text("status", pid))
        .contains("the pause of queue 'jobs' ends at ", "release:");
    assertThat(jobs.size()).isZero();
    assertThat(Reports.text("resume", pid)).endsWith(": ended the pause of queue 'jobs'");
    jobs.awaitAll(20);
    assertThat(broker.sluiceLines())
        .anyMatch(
            line -> line.endsWith("reloaded (1 policy, mode observe): changed the key capacity"))
        .anyMatch(line -> line.endsWith("has ended, asked for by a command"));
  }

  @Test
  @Tag(Matrix.SLOW)
  void aPauseWithASelectorLetsTheRestPassAndEndsByItself() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy("policies: []"));
    String pid = broker.jvm().pid();
    Reports.text("pause", pid, "--queue", "jobs", "--selector", "urgent", "--for", "1h");
    Inbox jobs = listen(broker, "queue://jobs");
    send(
        clients.session(broker.nativeUrl(), null),
        "queue://jobs",
        6,
        100,
        DeliveryMode.PERSISTENT,
        Backlogs.urgentIf(number -> number < 3));
    assertThat(jobs.awaitAtLeast(3)).containsExactly(3, 4, 5);

    Reports.text("pause", pid, "--queue", "jobs", "--selector", "urgent", "--for", "100ms");

    assertThat(jobs.awaitAtLeast(6)).containsExactly(3, 4, 5, 0, 1, 2);
    broker.jvm().awaitLine("since its time is up", 0);
  }

  @ParameterizedTest
  @ValueSource(strings = {"policy", "{property: tenant}"})
  @Tag(Matrix.SLOW)
  void anOverrideFreesWhatTheFilesLimitHolds(String per) throws Exception {
    Broker broker =
        start(Matrix.broker().withPolicy("policies: [{limit: {rate: 1/h, per: " + per + "}}]"));
    Inbox jobs = listen(broker, "queue://jobs");
    send(clients.session(broker.nativeUrl(), null), "queue://jobs", 20);
    jobs.awaitAll(1);

    Reports.text(
        "override", broker.jvm().pid(), "--queue", "jobs", "--rate", "1000/s", "--for", "1h");

    jobs.awaitAll(20);
  }

  @Test
  @Tag(Matrix.SLOW)
  void jmxOffersTheSame() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy("policies: []"));
    Inbox news = listen(broker, "topic://news");
    Inbox others = listen(broker, "topic://others");
    ObjectName bean = new ObjectName("sluice:type=Overrides");
    VirtualMachine jvm = VirtualMachine.attach(broker.jvm().pid());
    try (JMXConnector connector = Jmx.connect(jvm)) {
      MBeanServerConnection server = connector.getMBeanServerConnection();
      await().until(() -> server.isRegistered(bean));

      assertThatThrownBy(() -> invoke(server, bean, "pause", "", "news", "", ""))
          .hasMessageContaining("say for how long");
      invoke(server, bean, "pause", "", "news", "", "1h");
      send(clients.session(broker.nativeUrl(), null), "topic://news,topic://others", 20);
      others.awaitAll(20);
      assertThat((String[]) server.getAttribute(bean, "InForce"))
          .singleElement()
          .asString()
          .startsWith("the pause of topic 'news'");
      assertThat(news.size()).isZero();

      invoke(server, bean, "resume", "", "");
      news.awaitAll(20);
    } finally {
      jvm.detach();
    }
  }

  private static void invoke(
      MBeanServerConnection server, ObjectName bean, String operation, Object... arguments)
      throws Exception {
    server.invoke(
        bean,
        operation,
        arguments,
        Collections.nCopies(arguments.length, "java.lang.String").toArray(String[]::new));
  }

  @Test
  @Tag(Matrix.SLOW)
  void aRequestIsRefusedWhereItCouldNotAct() throws Exception {
    Broker broker = start(Matrix.broker().withPolicy("mode: off"));
    String[] pause = {"pause", broker.jvm().pid(), "--queue", "jobs", "--for", "1h"};
    assertThatThrownBy(() -> Reports.text(pause)).hasMessageContaining("'mode: off'");

    Reports.text("detach", broker.jvm().pid());
    assertThatThrownBy(() -> Reports.text(pause)).hasMessageContaining("attach it first");
  }
}
