package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.server.ServerKind;

/** WildFly 31 with its embedded Artemis. */
@Tag(Matrix.SLOW)
class WildFly31IT extends ServerContract {
  WildFly31IT() {
    super(ServerKind.WILDFLY_31);
  }
}
