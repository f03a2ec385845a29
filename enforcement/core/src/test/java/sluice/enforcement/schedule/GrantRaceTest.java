package sluice.enforcement.schedule;

import java.util.List;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.junit.jupiter.api.Test;
import sluice.policy.model.PolicySnapshot;

/** A turn by itself: a flow sees a grant whole or not at all, and a turn that is over stays so. */
class GrantRaceTest {
  public static class Operations {
    private final LimiterChain chain =
        new LimiterChain(PolicySnapshot.OFF, "client", 4, List.of(), null);
    private final Reservation reservation =
        new Reservation(new Scheduler(() -> {}), chain, 10, 2, false, woken -> {});

    @Operation(nonParallelGroup = "scheduler")
    public boolean grant() {
      return reservation.grant(2);
    }

    @Operation(nonParallelGroup = "scheduler", runOnce = true)
    public void release() {
      reservation.release();
    }

    @Operation
    public Reservation.Answer use() {
      return reservation.use(chain, 10);
    }

    @Operation
    public void end() {
      reservation.end();
    }

    @Operation
    public void endOrKeepOne() {
      reservation.endOrKeepOne();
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
