package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.server.ServerKind;

/** TomEE 9 with its embedded Classic. */
@Tag(Matrix.SLOW)
class TomEe9IT extends ServerContract {
  TomEe9IT() {
    super(ServerKind.TOMEE_9);
  }

  /** Its MicroProfile configuration keeps them all, so only losses are checked here. */
  @Override
  int keptDeployments() {
    return 21;
  }
}
