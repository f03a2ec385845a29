package sluice.enforcement.race;

import static sluice.enforcement.race.Race.check;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.RateLimiter;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.schedule.Waiter;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;

/** A flow that asks again while the scheduler ends its wait. */
class ReservationRaceTest {
  private static final long SECOND = 1_000_000_000;

  /** A flow that was refused at a stage of one message a second, which is clear again now. */
  private static final class Refused {
    final Scheduler scheduler = new Scheduler(() -> {});
    final RateLimiter limiter = new RateLimiter(new Rate(Rate.Unit.MESSAGES, 1, 0), true, 0);
    final LimiterChain chain =
        new LimiterChain(PolicySnapshot.OFF, "client", 4, List.of(limiter), null);
    final AtomicInteger wakes = new AtomicInteger();
    final Waiter flow;
    volatile boolean wokenTooSoon;

    Refused() {
      flow =
          new Waiter(
              scheduler,
              reservation -> {
                wokenTooSoon |= reservation.isWaiting();
                wakes.incrementAndGet();
              });
      chain.charge(1, 0);
      check(!takes(0), "a stage in debt refuses");
      scheduler.step(0);
    }

    boolean takes(long nowNanos) {
      return flow.take(chain, 1, "message", message -> 1, () -> nowNanos);
    }

    void step() {
      scheduler.step(SECOND);
    }
  }

  @Test
  void aRefusalDuringAGrantIsFollowedByAWake() {
    Race.explore(
        60,
        () -> {
          Refused race = new Refused();
          boolean[] went = {false};
          int[] wakesBefore = {0};
          Race.together(
              () -> {
                wakesBefore[0] = race.wakes.get();
                went[0] = race.takes(SECOND);
              },
              race::step);
          check(!race.wokenTooSoon, "a wake follows the change that it tells of");
          check(went[0] || race.wakes.get() > wakesBefore[0], "the flow is woken");
          check(went[0] || race.takes(SECOND), "the woken flow goes");
          check(!race.takes(SECOND), "only one message goes");
        });
  }

  @Test
  void aRefusalDuringAReloadIsFollowedByAWake() {
    Race.explore(
        60,
        () -> {
          Refused race = new Refused();
          int[] wakesBefore = {0};
          Race.together(
              () -> {
                wakesBefore[0] = race.wakes.get();
                race.takes(0);
              },
              () -> {
                race.scheduler.adopt(PolicySnapshot.OFF);
                race.scheduler.step(0);
              });
          race.step();
          check(!race.wokenTooSoon, "a wake follows the change that it tells of");
          check(race.wakes.get() > wakesBefore[0], "the flow is woken");
          check(race.takes(SECOND), "the woken flow goes");
        });
  }
}
