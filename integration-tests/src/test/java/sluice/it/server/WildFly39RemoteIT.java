package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.BrokerKind;
import sluice.testbed.server.ServerKind;

/** WildFly 39 on a stock Artemis. */
@Tag(Matrix.SLOW)
class WildFly39RemoteIT extends ServerContract {
  WildFly39RemoteIT() {
    super(ServerKind.WILDFLY_39, BrokerKind.ARTEMIS_2_56);
  }
}
