package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.server.ServerKind;

/** GlassFish 7 with its embedded OpenMQ. */
@Tag(Matrix.SLOW)
class GlassFishIT extends ServerContract {
  GlassFishIT() {
    super(ServerKind.GLASSFISH_7);
  }

  @Override
  int ownThreads() {
    return 2;
  }

  /**
   * Its threads, transactions and deployment commands keep them all, so only losses are checked
   * here.
   */
  @Override
  int keptDeployments() {
    return 21;
  }
}
