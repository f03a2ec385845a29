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
}
