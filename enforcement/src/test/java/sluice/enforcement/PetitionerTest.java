package sluice.enforcement;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import sluice.enforcement.schedule.Petitioner;
import sluice.enforcement.schedule.Route;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.schedule.Stage;
import sluice.policy.model.Rate;
import sluice.policy.model.Snapshot;

/** A message of 1,000 bytes costs a microsecond here, and the burst is 4,000 of them. */
class PetitionerTest {
  private final Scheduler scheduler = new Scheduler(() -> {});
  private final Stage stage =
      new Stage(new Rate(Rate.Unit.BYTES, 1e9, MILLISECONDS.toNanos(4)), true, 0);
  private final Route route = new Route(Snapshot.OFF, "", 4, List.of(stage), null);
  private long now;
  private int readings;

  @Test
  void withMuchToSpareFewMessagesReadTheClock() {
    Petitioner petitioner = petitioner();
    for (int i = 0; i < 1000; i++) {
      now += 10_000;
      assertThat(take(petitioner, this::read)).isTrue();
    }

    assertThat(readings).isEqualTo(10);
  }

  @Test
  void oldTimesLengthenABurstByATrifleHoweverManyFlowsHaveThem() {
    List<Petitioner> flows = List.of(petitioner(), petitioner(), petitioner());
    flows.forEach(flow -> take(flow, this::read));
    now += SECONDS.toNanos(1);

    int passed = 0;
    while (take(flows.get(passed % flows.size()), this::read)) {
      passed++;
    }

    assertThat(passed).isBetween(4001, 4101);
  }

  @Test
  void aThreadThatPausedAfterReadingTheClockIsNotHeld() {
    LongSupplier pausing =
        () -> {
          long reading = now;
          if (reading == 0) {
            now += MILLISECONDS.toNanos(20);
            take(petitioner(), this::read);
          }
          return reading;
        };

    assertThat(take(petitioner(), pausing)).isTrue();
  }

  @Test
  void twoMessagesThatEachComeWhenTheOthersTurnHasDoNotBlockEachOther() {
    List<Route> routes = List.of(route, new Route(Snapshot.OFF, "", 7, List.of(stage), null));
    Petitioner petitioner = petitioner();
    route.charge(4_500_000, now);

    int asked = 0;
    for (;
        asked < 100 && !petitioner.take(routes.get(asked % 2), 1_000_000, "", any -> 1, this::read);
        asked++) {
      for (scheduler.step(now); petitioner.isWaiting(); scheduler.step(now)) {
        now += 1000;
      }
    }

    assertThat(asked).isEqualTo(2);
  }

  private Petitioner petitioner() {
    return new Petitioner(scheduler, turn -> {});
  }

  private boolean take(Petitioner petitioner, LongSupplier clock) {
    return petitioner.take(route, 1000, "", any -> 1, clock);
  }

  private long read() {
    readings++;
    return now;
  }
}
