package sluice.enforcement;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.function.LongSupplier;
import org.junit.jupiter.api.Test;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.RateLimiter;
import sluice.enforcement.schedule.Scheduler;
import sluice.enforcement.schedule.Waiter;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;

/** A message of 1,000 bytes costs a microsecond here, and the burst is 4,000 of them. */
class WaiterTest {
  private final Scheduler scheduler = new Scheduler(() -> {});
  private final RateLimiter limiter =
      new RateLimiter(new Rate(Rate.Unit.BYTES, 1e9, MILLISECONDS.toNanos(4)), true, 0);
  private final LimiterChain chain =
      new LimiterChain(PolicySnapshot.OFF, "", 4, List.of(limiter), null);
  private long now;
  private int readings;

  @Test
  void withMuchToSpareFewMessagesReadTheClock() {
    Waiter waiter = waiter();
    for (int i = 0; i < 1000; i++) {
      now += 10_000;
      assertThat(take(waiter, this::read)).isTrue();
    }

    assertThat(readings).isEqualTo(10);
  }

  @Test
  void oldTimesLengthenABurstByATrifleHoweverManyFlowsHaveThem() {
    List<Waiter> flows = List.of(waiter(), waiter(), waiter());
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
            take(waiter(), this::read);
          }
          return reading;
        };

    assertThat(take(waiter(), pausing)).isTrue();
  }

  @Test
  void twoMessagesThatEachComeWhenTheOthersTurnHasDoNotBlockEachOther() {
    List<LimiterChain> chains =
        List.of(chain, new LimiterChain(PolicySnapshot.OFF, "", 7, List.of(limiter), null));
    Waiter waiter = waiter();
    chain.charge(4_500_000, now);

    int asked = 0;
    for (;
        asked < 100 && !waiter.take(chains.get(asked % 2), 1_000_000, "", any -> 1, this::read);
        asked++) {
      for (scheduler.step(now); waiter.isWaiting(); scheduler.step(now)) {
        now += 1000;
      }
    }

    assertThat(asked).isEqualTo(2);
  }

  private Waiter waiter() {
    return new Waiter(scheduler, reservation -> {});
  }

  private boolean take(Waiter waiter, LongSupplier clock) {
    return waiter.take(chain, 1000, "", any -> 1, clock);
  }

  private long read() {
    readings++;
    return now;
  }
}
