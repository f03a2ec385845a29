package sluice.it.qpid;

import static org.awaitility.Awaitility.await;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.io.IOException;
import java.time.Duration;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Reports;

/** What the tests of Qpid Broker-J share. They use Qpid's JMS client, with its defaults. */
@Tag(Matrix.ONCE)
abstract class QpidTest extends BrokerTest {
  static final String NOTHING = "policies: []";
  static final String ONE_AN_HOUR = "policies: [{name: slow, limit: {rate: 1/h}}]";

  /** The broker that the helpers below talk to. */
  Broker broker;

  private int reloads;

  static Broker qpid() throws IOException {
    return Matrix.broker(BrokerKind.QPID_9, Matrix.java());
  }

  static ConditionFactory eventually() {
    return await()
        .atMost(Duration.ofSeconds(30))
        .pollInterval(Duration.ofMillis(10))
        .pollInSameThread();
  }

  /** Reloads, also if the policy is the same as before. */
  void enforce(String policy) throws Exception {
    broker.reload(policy + "\n# " + reloads++);
  }

  Session session() throws JMSException {
    return clients.session(broker.nativeUrl(), null);
  }

  Session session(int mode) throws JMSException {
    return clients.connect(broker.nativeUrl(), null).createSession(mode);
  }

  MessageConsumer consumer(String destination) throws JMSException {
    return clients.consumer(broker.nativeUrl(), null, destination);
  }

  /** Sends numbered messages, and returns once the broker has them all. */
  void send(String destination, int count) throws JMSException {
    Traffic.send(session(), destination, count, 100, DeliveryMode.PERSISTENT);
  }

  String status() throws Exception {
    return Reports.text("status", broker.jvm().pid());
  }
}
