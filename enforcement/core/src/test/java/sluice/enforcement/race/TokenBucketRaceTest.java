package sluice.enforcement.race;

import static sluice.enforcement.race.Race.check;

import org.jetbrains.lincheck.datastructures.IntGen;
import org.jetbrains.lincheck.datastructures.ModelCheckingOptions;
import org.jetbrains.lincheck.datastructures.Operation;
import org.jetbrains.lincheck.datastructures.Param;
import org.junit.jupiter.api.Test;
import sluice.enforcement.bucket.TokenBucket;
import sluice.policy.model.Rate;

class TokenBucketRaceTest {
  /** A unit a nanosecond, and a burst of 4. */
  private static final Rate RATE = new Rate(Rate.Unit.BYTES, 1e9, 4);

  @Param(name = "small", gen = IntGen.class, conf = "1:9")
  public static class Operations {
    private final TokenBucket bucket = new TokenBucket(RATE, 0);

    @Operation
    public void charge(@Param(name = "small") int units, @Param(name = "small") int nowNanos) {
      bucket.charge(units, nowNanos);
    }

    @Operation
    public void refund(@Param(name = "small") int units) {
      bucket.refund(units);
    }

    @Operation
    public long debt() {
      return bucket.debtNanos(0);
    }
  }

  @Test
  void isLinearizableAndNeverBlocks() {
    new ModelCheckingOptions()
        .iterations(10)
        .invocationsPerIteration(30)
        .actorsBefore(1)
        .actorsPerThread(2)
        .actorsAfter(2)
        .checkObstructionFreedom(true)
        .check(Operations.class);
  }

  /** That charge may be priced at either rate, or be converted with the debt once more. */
  @Test
  void aChangeOfRateLosesNeitherTheDebtNorACharge() {
    Race.explore(
        50,
        () -> {
          TokenBucket bucket = new TokenBucket(RATE, 0);
          bucket.charge(1004, 0);
          Race.together(() -> bucket.pace(5e8, 0), () -> bucket.charge(10, 0));
          long debt = bucket.debtNanos(0);
          check(debt == 2010 || debt == 2020 || debt == 2040, debt + " ns is what is owed");
        });
  }
}
