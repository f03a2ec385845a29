package sluice.it;

import static jakarta.jms.DeliveryMode.NON_PERSISTENT;
import static jakarta.jms.DeliveryMode.PERSISTENT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.next;
import static sluice.it.support.Traffic.numberOf;

import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;

/** What Sluice remembers of a backlog on Artemis stays within the memory for overtaking. */
@Tag(Matrix.ARTEMIS)
@Tag(Matrix.SLOW)
class RankMemoryIT extends BrokerTest {
  private static final String FAIR = "policies: [{fair: {by: tenant}}]";
  private static final String URGENT = "policies: [{when: {selector: urgent}, importance: high}]";
  private static final int PER_COMMIT = 1000;

  @Test
  @Timeout(600)
  void aSmallBrokerTakesALongFairBacklogRestartsAndDeliversIt() throws Exception {
    int count = 400_000;
    Broker broker = start(withDefaultMemory(256).withPolicy(FAIR));
    fill(broker, count, 200, PERSISTENT, (message, n) -> message.setIntProperty("tenant", n % 100));
    clients.close();
    broker.jvm().awaitExit();
    broker.start();

    assertOnceAndInOrder(drain(broker, count, false), count, number -> number % 100);
  }

  /** The budget is 12 MB, of which bulk gets half: ranks for 20,000 messages, or fewer. */
  @ParameterizedTest
  @ValueSource(strings = {"tenant", "JMSXGroupID"})
  void orderHoldsThroughRollbacksOnceRanksHaveRunOut(String property) throws Exception {
    int count = 30_000;
    boolean fair = property.equals("tenant");
    Broker broker = start(withDefaultMemory(96).withPolicy(fair ? FAIR : URGENT));
    IntUnaryOperator owner = number -> number == count - 1 ? 7 : number % 7;
    fill(
        broker,
        count,
        8,
        NON_PERSISTENT,
        (message, number) -> {
          message.setStringProperty(property, "n" + owner.applyAsInt(number));
          message.setBooleanProperty("urgent", number > 25_000);
        });
    await().until(() -> broker.count("q") == count);

    List<Integer> received = drain(broker, count, true);

    assertOnceAndInOrder(received, count, owner);
    assertThat(received.indexOf(count - 1)).as("the place of the newcomer").isLessThan(10);
  }

  /** As Artemis does unless told otherwise, it pages from half of its heap on. */
  private static Broker withDefaultMemory(int heapMegabytes) throws Exception {
    return new Broker(Matrix.kind(), Matrix.javaHome(Matrix.java()))
        .withHeap(heapMegabytes + "m")
        .withFlag("-XX:+ExitOnOutOfMemoryError")
        .with("memory", heapMegabytes << 19)
        .with("persistent", true);
  }

  private void fill(Broker broker, int count, int bytes, int mode, Traffic.Touch touch)
      throws JMSException {
    Session session = transacted(broker);
    Traffic.send(
        session,
        "queue://q",
        count,
        bytes,
        mode,
        (message, number) -> {
          touch.apply(message, number);
          if (number % PER_COMMIT == 0) {
            session.commit();
          }
        });
    session.commit();
  }

  private List<Integer> drain(Broker broker, int count, boolean rollsBack) throws JMSException {
    Session session = transacted(broker);
    MessageConsumer consumer = session.createConsumer(session.createQueue("q"));
    List<Integer> received = new ArrayList<>();
    while (received.size() < count) {
      if (rollsBack) {
        for (int i = 0; i < PER_COMMIT / 2; i++) {
          next(consumer);
        }
        session.rollback();
      }
      for (int i = 0; i < PER_COMMIT; i++) {
        received.add(numberOf(next(consumer)));
      }
      session.commit();
    }
    return received;
  }

  private Session transacted(Broker broker) throws JMSException {
    return clients.connect(broker.nativeUrl(), null).createSession(Session.SESSION_TRANSACTED);
  }

  private static void assertOnceAndInOrder(
      List<Integer> received, int count, IntUnaryOperator owner) {
    Map<Integer, Integer> last = new HashMap<>();
    for (int number : received) {
      assertThat(number).isBetween(last.getOrDefault(owner.applyAsInt(number), -1) + 1, count - 1);
      last.put(owner.applyAsInt(number), number);
    }
    assertThat(received).hasSize(count);
  }
}
