package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.server.ServerKind;

/** TomEE 8, which has {@code javax.jms}, with its embedded Classic. */
@Tag(Matrix.SLOW)
class TomEe8IT extends ServerContract {
  TomEe8IT() {
    super(ServerKind.TOMEE_8);
  }

  /** The server's pooled threads keep a few, as their context class loader. */
  @Override
  int keptDeployments() {
    return 10;
  }
}
