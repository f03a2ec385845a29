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

  /** The server's pooled threads keep a few, as their context class loader. */
  @Override
  int keptDeployments() {
    return 10;
  }
}
