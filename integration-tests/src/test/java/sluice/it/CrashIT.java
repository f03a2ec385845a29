package sluice.it;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static sluice.it.support.Traffic.numbers;
import static sluice.it.support.Traffic.send;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

class CrashIT extends BrokerTest {
  private static final int COUNT = 500;

  private List<Inbox> consume(Broker broker) throws JMSException {
    Session durable = clients.session(broker.url(), "durable");
    return List.of(
        Inbox.of(clients.session(broker.url(), null), "queue://jobs"),
        Inbox.of(durable.createDurableSubscriber(durable.createTopic("news"), "d")));
  }

  @ParameterizedTest(name = "restarted with the agent: {0}")
  @ValueSource(booleans = {true, false})
  void killingTheBrokerLosesNoMessageThatWaitedItsTurn(boolean keepAgent) throws Exception {
    Broker broker =
        start(
            Matrix.broker()
                .with("persistent", true)
                .withPolicy("policies: [{limit: {rate: 20/s}}]"));
    List<Inbox> before = consume(broker);
    send(
        clients.session(broker.url(), null),
        "queue://jobs,topic://news",
        COUNT,
        1000,
        DeliveryMode.PERSISTENT);
    before.forEach(inbox -> inbox.awaitAtLeast(5));
    broker.jvm().close();
    clients.abandon();

    Files.writeString(broker.policyFile(), "policies: [{limit: {rate: 1000/s}}]");
    List<Inbox> after = consume((keepAgent ? broker : broker.withoutAgent()).start());

    for (int i = 0; i < 2; i++) {
      Inbox inbox = after.get(i);
      await().atMost(30, SECONDS).until(() -> inbox.numbers().contains(COUNT - 1));
      int resumedAt = inbox.numbers().get(0);
      assertThat(before.get(i).numbers())
          .isEqualTo(numbers(before.get(i).size()))
          .hasSizeLessThan(COUNT / 2);
      // What was delivered but not yet acknowledged on disk comes again, as on any broker.
      assertThat(resumedAt).isLessThanOrEqualTo(before.get(i).size());
      assertThat(inbox.numbers()).isEqualTo(numbers(COUNT).subList(resumedAt, COUNT));
    }
  }
}
