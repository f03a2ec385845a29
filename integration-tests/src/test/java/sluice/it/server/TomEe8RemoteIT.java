package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.BrokerKind;
import sluice.testbed.server.ServerKind;

/** TomEE 8 on a stock Classic. */
@Tag(Matrix.SLOW)
class TomEe8RemoteIT extends ServerContract {
  TomEe8RemoteIT() {
    super(ServerKind.TOMEE_8, BrokerKind.CLASSIC_5);
  }

  /** The server's pooled threads keep a few, as their context class loader. */
  @Override
  int keptDeployments() {
    return 10;
  }
}
