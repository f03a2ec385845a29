package sluice.it.application;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static sluice.it.support.Traffic.numberOf;

import jakarta.jms.Connection;
import jakarta.jms.Message;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.broker.BrokerService;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import sluice.it.application.support.ApplicationTest;
import sluice.it.application.support.Provider;
import sluice.it.support.Backlogs;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Clients;

/** An application and its broker that both have the agent, and the same policy. */
class PipelineIT extends ApplicationTest {
  private static final int STAGES = 3;
  private static final int BACKLOG = 1000;

  @ParameterizedTest
  @EnumSource(names = {"CLASSIC_6", "ARTEMIS_2_56"})
  @Tag(Matrix.SLOW)
  void anUrgentJobPassesTheBacklogOfEveryStage(BrokerKind kind) throws Exception {
    policy(
        """
        policies:
          - {when: {queue: $.stage1, selector: urgent}, importance: critical}
          - {when: {queue: $.>}, importance: inherit, set-jms-priority: true}
        """);
    Broker broker =
        closing(Matrix.broker(kind, Runtime.version().feature()))
            .withPolicy(Files.readString(POLICY))
            .start();
    Clients clients = closing(new Clients());
    Connection connection = clients.connect(broker.nativeUrl(), null);
    List<Semaphore> turns = new ArrayList<>();
    BlockingQueue<Boolean> handled = new LinkedBlockingQueue<>();
    for (int stage = 1; stage <= STAGES; stage++) {
      Backlogs.fill(
          connection,
          "queue://" + prefix + ".stage" + stage,
          BACKLOG,
          100,
          PERSISTENT,
          (message, number) -> {});
      Semaphore turn = new Semaphore(0);
      turns.add(turn);
      String onward = "stage" + (stage + 1);
      listen(
          connection,
          "stage" + stage,
          (session, job) -> {
            turn.acquire();
            boolean urgent = job instanceof TextMessage;
            try (MessageProducer producer = session.createProducer(queue(session, onward))) {
              producer.send(urgent ? session.createTextMessage("result") : session.createMessage());
            }
            handled.add(urgent);
          });
    }
    closing(() -> turns.forEach(turn -> turn.release(STAGES * BACKLOG + 1)));
    Session session = session(connection);
    Message urgent = session.createTextMessage("job");
    urgent.setBooleanProperty("urgent", true);
    session.createProducer(queue(session, "stage1")).send(urgent);

    for (Semaphore turn : turns) {
      int jobs = 0;
      do {
        turn.release();
        jobs++;
      } while (!handled.take());
      assertThat(jobs).as("its place at stage %d", 1 + turns.indexOf(turn)).isLessThan(40);
    }
  }

  /** Traffic with another broker first uses up the application's own allowances. */
  @Test
  void aMessageOfTheJvmsOwnBrokerCountsOnceAndAgainstThatBrokersAllowance() throws Exception {
    policy(
        "policies: [{when: {operation: [publish, subscribe], queue: $.a}, limit: {rate: 1/h, burst: 5}}]");
    Inbox fromAnother = new Inbox();
    listen(connect(Provider.CLASSIC.factory()), "a", (session, message) -> fromAnother.add(0));
    fill(Provider.CLASSIC, "a", 5);
    fromAnother.awaitAtLeast(5);
    BrokerService embedded = new BrokerService();
    embedded.setPersistent(false);
    embedded.setUseJmx(false);
    embedded.start();
    closing(embedded::stop);
    Connection connection = connect(new ActiveMQConnectionFactory("vm://localhost?create=false"));
    Inbox inbox = new Inbox();
    listen(connection, "a", (session, message) -> inbox.add(numberOf(message)));

    FutureTask<?> sending =
        inBackground(
            () -> {
              Traffic.send(session(connection), "queue://" + prefix + ".a", 20, 100, PERSISTENT);
              return null;
            });

    awaitWaiting(1);
    assertThat(inbox.awaitAtLeast(5)).isEqualTo(Traffic.numbers(5));
    policy("mode: off");
    sending.get();
    assertThat(inbox.awaitAtLeast(20)).isEqualTo(Traffic.numbers(20));
  }
}
