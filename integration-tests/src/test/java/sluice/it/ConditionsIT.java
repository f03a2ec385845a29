package sluice.it;

import static jakarta.jms.DeliveryMode.PERSISTENT;
import static sluice.it.support.Traffic.send;

import jakarta.jms.Connection;
import jakarta.jms.Session;
import java.util.List;
import org.junit.jupiter.api.Test;
import sluice.it.support.Backlogs;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** Policies that follow the state of a broker's JVM. */
class ConditionsIT extends BrokerTest {
  private static final String DIAL =
      "{metric: jmx, bean: \"testbed:type=Dial\", attribute: Value, above: 0}";

  @Test
  void aLimitComesAndGoesWithItsConditionAndNothingIsLost() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .withPolicy(
                    "conditions: {busy: "
                        + DIAL
                        + "}\npolicies: [{when: {queue: bulk, condition: busy}, limit: {rate: 1/h}}]"));
    broker.jvm().awaitLine("condition 'busy' cannot be read", 0);
    Session consumer = clients.session(broker.url(), null);
    Inbox bulk = Inbox.of(consumer, "queue://bulk");
    Inbox marker = Inbox.of(consumer, "queue://marker");
    Session producer = clients.session(broker.url(), null);

    broker.turnDial(1);
    broker.jvm().awaitLine("condition 'busy' holds: 'Value' is 1", 0);
    send(producer, "queue://bulk", 50);
    send(producer, "queue://marker", 1);
    marker.awaitAll(1);
    bulk.awaitAll(1);

    broker.turnDial(0);
    bulk.awaitAll(50);
  }

  @Test
  void aBacklogIsSortedWhenAConditionMakesSomeOfItUrgent() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .withPolicy(
                    "conditions: {busy: "
                        + DIAL
                        + "}\npolicies: [{when: {queue: jobs, selector: urgent, condition: busy}, importance: high}]"));
    Connection connection = clients.connect(broker.url(), null);
    Backlogs.fill(
        connection,
        "queue://jobs",
        600,
        100,
        PERSISTENT,
        Backlogs.urgentIf(number -> number % 100 == 99));

    broker.turnDial(1);
    broker.jvm().awaitLine("condition 'busy' holds", 0);

    Session session = connection.createSession(true, Session.SESSION_TRANSACTED);
    List<Integer> received =
        Backlogs.drain(session, session.createConsumer(session.createQueue("jobs")), 600);
    Backlogs.assertOvertook(received, 600, number -> number % 100 == 99, 300);
  }

  @Test
  void theClockAndTheJvmsOwnSensorsWork() throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .withPolicy(
                    """
        conditions:
          always: {during: "00:00-24:00"}
          cpu: {metric: cpu, above: 0%, hold: 1 h}
          heap: {metric: heap, below: 99%}
          threads: {metric: jmx, bean: "java.lang:type=Threading", attribute: ThreadCount, above: 2}
        policies: [{when: {queue: q, condition: [always, cpu, heap, threads]}, importance: low}]
        """));
    send(clients.session(broker.url(), null), "queue://q", 200);
    for (String name : List.of("always", "cpu", "heap", "threads")) {
      broker.jvm().awaitLine("condition '" + name + "' holds", 0);
    }
  }
}
