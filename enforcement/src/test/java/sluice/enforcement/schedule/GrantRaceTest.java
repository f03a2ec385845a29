package sluice.enforcement.schedule;

import java.util.List;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.api.Test;
import sluice.policy.model.Snapshot;

/** A turn by itself: a flow sees a grant whole or not at all, and a turn that is over stays so. */
class GrantRaceTest {
  public static class Operations {
    private final Route route = new Route(Snapshot.OFF, "client", 4, List.of(), null);
    private final Turn turn = new Turn(new Scheduler(() -> {}), route, 10, 2, false, woken -> {});

    @Operation(nonParallelGroup = "scheduler")
    public boolean grant() {
      return turn.grant(2);
    }

    @Operation(nonParallelGroup = "scheduler", runOnce = true)
    public void release() {
      turn.release();
    }

    @Operation
    public Turn.Answer use() {
      return turn.use(route, 10);
    }

    @Operation
    public void end() {
      turn.end();
    }

    @Operation
    public void endOrKeepOne() {
      turn.endOrKeepOne();
    }
  }

  @Test
  void isLinearizable() {
    new ModelCheckingOptions()
        .iterations(25)
        .invocationsPerIteration(30)
        .actorsBefore(0)
        .actorsPerThread(2)
        .actorsAfter(2)
        .check(Operations.class);
  }
}
