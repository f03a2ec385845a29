package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.server.ServerKind;

/** WildFly 26, which has {@code javax.jms}, with its embedded Artemis. */
@Tag(Matrix.SLOW)
class WildFly26IT extends ServerContract {
  WildFly26IT() {
    super(ServerKind.WILDFLY_26);
  }
}
