package sluice.enforcement.race;

import static sluice.enforcement.race.Race.check;

import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import sluice.enforcement.schedule.Petitioner;
import sluice.enforcement.schedule.Route;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.schedule.Stage;
import sluice.policy.model.Rate;
import sluice.policy.model.Snapshot;

/** A flow that asks again while the scheduler ends its wait. */
class TurnRaceTest {
  private static final long SECOND = 1_000_000_000;

  /** A flow that was refused at a stage of one message a second, which is clear again now. */
  private static final class Refused {
    final Scheduler scheduler = new Scheduler(() -> {});
    final Stage stage = new Stage(new Rate(Rate.Unit.MESSAGES, 1, 0), true, 0);
    final Route route = new Route(Snapshot.OFF, "client", 4, List.of(stage), null);
    final AtomicInteger wakes = new AtomicInteger();
    final Petitioner flow;
    volatile boolean wokenTooSoon;

    Refused() {
      flow =
          new Petitioner(
              scheduler,
              turn -> {
                wokenTooSoon |= turn.isWaiting();
                wakes.incrementAndGet();
              });
      route.charge(1, 0);
      check(!takes(0), "a stage in debt refuses");
      scheduler.step(0);
    }

    boolean takes(long nowNanos) {
      return flow.take(route, 1, "message", message -> 1, () -> nowNanos);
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
                race.scheduler.adopt(Snapshot.OFF);
                race.scheduler.step(0);
              });
          race.step();
          check(!race.wokenTooSoon, "a wake follows the change that it tells of");
          check(race.wakes.get() > wakesBefore[0], "the flow is woken");
          check(race.takes(SECOND), "the woken flow goes");
        });
  }
}
