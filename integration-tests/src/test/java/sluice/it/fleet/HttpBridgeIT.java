package sluice.it.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import jakarta.jms.DeliveryMode;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.BrokerKind;

/** On Classic 5.16.7, whose distribution has the HTTP transport. */
@Tag(Matrix.ONCE)
@Tag(Matrix.SLOW)
class HttpBridgeIT extends FieldTest {
  @Test
  void aDuplexBridgeTakesHttpWhenTcpIsThrottledAndAgainWhenItIsCut() throws Exception {
    start(BrokerKind.CLASSIC_5, "http");

    assertEachArrivedOnce(drill().bridgeTransport());
    assertThat(
            field.await("a", "plans", "type", "transport", "state", "done").path("goal").asText())
        .contains("http://");

    field.bridge("a", "c").mend();
    field.secondDoor().delay(100);

    field.await("a", "plans", "state", "done", "goal", ".*tcp://.*");
    field.await("a", "connections", "name", "to_c", "state", "up", "alarm", "");

    field.secondDoor().mend();
    field.bridge("a", "c").cut();
    field.bridge("b", "c").cut();
    Inbox inbox = Inbox.of(clients.session(field.broker("c").nativeUrl(), null), "queue://back");
    Traffic.send(
        clients.session(field.broker("a").nativeUrl(), null),
        "queue://back",
        5,
        100,
        DeliveryMode.PERSISTENT);
    inbox.awaitAll(5);
  }
}
