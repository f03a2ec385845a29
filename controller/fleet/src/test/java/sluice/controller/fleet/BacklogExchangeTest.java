package sluice.controller.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.spi.fleet.QueueLoad;
import sluice.spi.fleet.RemoteWorkers;

/** One broker sends a backlog to another as fast as its credit allows, and only when woken. */
class BacklogExchangeTest {
  private final SimulatedFleet fleet =
      SimulatedFleet.ofBrokers(3, "policies: [{when: {queue: jobs}, fair: {by: tenant}}]");
  private final RemoteWorkers workers = fleet.member(0).enforcer.remoteQueues;
  private final SimulatedFleet.Member far = fleet.member(1);
  private boolean isWoken = true;
  private final Runnable wake = this::wake;
  private int unsent = 100_000;
  private int inTransit;
  private int done;
  private int steps;

  private void wake() {
    isWoken = true;
  }

  @BeforeEach
  void meet() {
    fleet.pass(5);
    assertThat(workers.areKnownAt("b1", "jobs")).isTrue();
    assertThat(fleet.carried).as("questions while nothing is sent").isEmpty();
  }

  /** The link carries so many in a step, and the far worker takes so many in ten steps. */
  private void run(int link, int worker, int seconds) {
    fleet.eachStep =
        () -> {
          while (isWoken && unsent > 0) {
            isWoken = workers.haveRoom("b1", "jobs", wake);
            if (isWoken) {
              workers.sent("b1", "jobs");
              unsent--;
              inTransit++;
            }
          }
          int arrived = Math.min(inTransit, link);
          inTransit -= arrived;
          far.arrivals += arrived;
          long taken = Math.min(far.backlog + arrived, ++steps % 10 == 0 ? worker : 0);
          far.backlog += arrived - taken;
          done += (int) taken;
        };
    fleet.pass(seconds);
  }

  @Test
  void aSlowWorkerIsKeptBusyWithAShortBacklog() {
    run(1000, 1, 10);

    assertThat(done).isGreaterThan(195);
    assertThat(far.backlog).isLessThan(10);
  }

  @Test
  void aFastWorkerSoonGetsItsFullRate() {
    run(1000, 200, 2);
    done = 0;
    run(1000, 200, 10);

    assertThat(done).isGreaterThan(38_000);
    assertThat(far.backlog).isLessThan(2000);
  }

  @Test
  void aSlowLinkDoesNotCollectTheBacklog() {
    run(1, 1000, 20);

    assertThat(done).isGreaterThan(3700);
    assertThat(inTransit).isLessThan(200);
  }

  @Test
  void aFirstAnswerThatOvertakesTheMessagesDoesNotWidenTheWindow() {
    run(0, 0, 1);

    assertThat(inTransit).isBetween(8, 16);
  }

  @Test
  void workersWithoutAWindowOrWithSelectorsAreNotKnown() {
    assertThat(workers.areKnownAt("b1", "unsorted")).isFalse();

    far.workers = QueueLoad.Workers.SELECTIVE;
    run(1000, 0, 1);
    assertThat(unsent).isZero();
    assertThat(workers.areKnownAt("b1", "jobs")).isFalse();

    fleet.pass(3);
    assertThat(workers.areKnownAt("b1", "jobs")).isTrue();
  }

  @Test
  void aBrokerWithoutWorkersTellsOfTheBacklogBehindIt() {
    far.workers = QueueLoad.Workers.NONE;
    SimulatedFleet.Member last = fleet.member(2);
    fleet.eachStep =
        () -> {
          while (isWoken) {
            isWoken = workers.haveRoom("b1", "jobs", wake);
            if (isWoken) {
              workers.sent("b1", "jobs");
              far.arrivals++;
              far.enforcer.remoteQueues.relayed("b2", "jobs");
              last.arrivals++;
              last.backlog++;
            }
          }
          if (++steps % 10 == 0 && last.backlog > 0) {
            last.backlog--;
            done++;
          }
        };
    fleet.pass(20);

    assertThat(done).isGreaterThan(200);
    assertThat(last.backlog).isLessThan(30);
  }

  @Test
  void nothingWaitsForABrokerThatDoesNotAnswer() {
    run(1000, 0, 3);
    assertThat(far.backlog).isLessThan(20);

    fleet.lost = message -> message.subject().kind.equals(BacklogExchange.ANSWER);
    run(1000, 0, 3);
    assertThat(unsent).isZero();

    fleet.lost = message -> false;
    fleet.pass(3);
    assertThat(workers.areKnownAt("b1", "jobs")).isTrue();
  }
}
