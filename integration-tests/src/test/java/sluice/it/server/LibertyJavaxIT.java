package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.server.ServerKind;

/** Open Liberty with {@code javax.jms}. */
@Tag(Matrix.SLOW)
class LibertyJavaxIT extends ServerContract {
  LibertyJavaxIT() {
    super(ServerKind.LIBERTY_JAVAX);
  }

  /** The messaging engine's pool of timers keeps them all, so only losses are checked here. */
  @Override
  int keptDeployments() {
    return 21;
  }
}
