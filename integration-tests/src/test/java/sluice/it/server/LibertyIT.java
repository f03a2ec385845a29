package sluice.it.server;

import org.junit.jupiter.api.Tag;
import sluice.it.support.Matrix;
import sluice.testbed.server.ServerKind;

/** Open Liberty with {@code jakarta.jms}. */
@Tag(Matrix.SLOW)
class LibertyIT extends ServerContract {
  LibertyIT() {
    super(ServerKind.LIBERTY_JAKARTA);
  }
}
