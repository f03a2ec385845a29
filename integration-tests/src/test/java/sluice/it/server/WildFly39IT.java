package sluice.it.server;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import sluice.testbed.server.ServerKind;

/** WildFly 39 with its embedded Artemis. */
class WildFly39IT extends ServerContract {
  WildFly39IT() {
    super(ServerKind.WILDFLY_39);
  }

  @Test
  void theBrokersOwnNameForAQueueStillMatches() throws Exception {
    server.reload("policies: [{when: {queue: jms.queue.jobs}, limit: {rate: 1/h, burst: 2}}]");

    server.send("jobs", first, 5);

    server.await("the burst", () -> runs("jobs").size() >= 2);
    awaitIdle();
    assertThat(runs("jobs")).hasSize(2);
    server.reload(NO_LIMITS);
    awaitEachOnce("jobs", 5);
  }
}
