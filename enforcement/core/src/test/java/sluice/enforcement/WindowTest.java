package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.IntSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** The window against simulated consumers that are far behind. */
class WindowTest {
  private static final String AUTO = "policies: [{when: {selector: urgent}, importance: high}]";

  /** Takes messages from an endless backlog over a network, and acknowledges them in batches. */
  private static final class Worker {
    final Simulation simulation;
    final ManagedConsumer managed;
    final ConsumerGate gate;
    final Address address = Address.of(Address.Kind.QUEUE, "jobs");
    final Plain next =
        new Plain() {
          @Override
          public int inFlight(boolean auto) {
            return inFlight;
          }
        };
    double workMillis;
    double oneWayMillis = 0.2;
    double firstBatchPauseMillis;

    /** If positive, each message is acknowledged this long after its work, as by a worker pool. */
    double acknowledgeAfterMillis;

    /** If positive, all that is done is acknowledged at this interval. */
    double acknowledgeEveryMillis;

    /** If positive, one in so many messages is urgent. */
    int urgentEvery;

    private int dispatched;
    IntSupplier batches = () -> 1;
    int inFlight;
    int mostInFlight;
    int done;
    private int buffered;
    private int unacknowledged;
    private int batch;
    private boolean busy;
    private boolean hasAcknowledged;

    Worker(String policy, double workMillis) {
      simulation = new Simulation(policy);
      this.workMillis = workMillis;
      managed = new RegisteredConsumer(simulation.enforcer, Client.UNKNOWN, Operation.SUBSCRIBE);
      gate =
          managed.newGate(
              new SerialDispatchTrigger(simulation.enforcer, this::dispatch), () -> false, () -> 0);
      simulation.after(0, this::dispatch);
    }

    /**
     * Runs, then measures afresh for as long again. Returns the share of the time that it was busy.
     */
    double settleAndMeasure(int millis) {
      runUntilFirstAcknowledgement();
      simulation.runMillis(millis);
      done = 0;
      mostInFlight = 0;
      simulation.runMillis(millis);
      assertThat(simulation.faults).isEmpty();
      return done * workMillis / millis;
    }

    /** A first batch waits for as long as a job may take. */
    void runUntilFirstAcknowledgement() {
      while (!hasAcknowledged) {
        simulation.runMillis(1);
      }
    }

    private boolean dispatch() {
      while (inFlight < 1000 && gate.admit(address, next)) {
        mostInFlight = Math.max(mostInFlight, ++inFlight);
        next.fields = Map.of("urgent", urgentEvery > 0 && ++dispatched % urgentEvery == 0);
        after(
            oneWayMillis,
            () -> {
              buffered++;
              work();
            });
      }
      return false;
    }

    private void work() {
      if (!busy && buffered > 0) {
        busy = true;
        buffered--;
        after(workMillis, this::finish);
      }
    }

    private void finish() {
      done++;
      batch = unacknowledged == 0 ? batches.getAsInt() : batch;
      if (acknowledgeAfterMillis > 0) {
        after(acknowledgeAfterMillis + oneWayMillis, () -> acknowledge(1));
      } else if (acknowledgeEveryMillis > 0) {
        if (unacknowledged++ == 0) {
          after(acknowledgeEveryMillis, this::acknowledgeAll);
        }
      } else if (++unacknowledged == batch) {
        int count = unacknowledged;
        unacknowledged = 0;
        after(oneWayMillis, () -> acknowledge(1));
        after(oneWayMillis + firstBatchPauseMillis, () -> acknowledge(count - 1));
        firstBatchPauseMillis = 0;
      }
      busy = false;
      work();
    }

    private void acknowledgeAll() {
      int count = unacknowledged;
      unacknowledged = 0;
      after(oneWayMillis, () -> acknowledge(count));
    }

    /** One by one, as AMQP has it. */
    private void acknowledge(int count) {
      for (int i = 0; i < count; i++) {
        hasAcknowledged = true;
        inFlight--;
        managed.consumed(1);
        dispatch();
      }
    }

    private void after(double millis, Runnable action) {
      simulation.after((long) (millis * 1e6), action);
    }
  }

  @ParameterizedTest(name = "{0} ms of work, {1} ms away")
  @CsvSource({
    "5, 0.2, 4",
    "50, 0.2, 2",
    "1000, 0.2, 2",
    "0.5, 0.2, 24",
    "0.1, 0.2, 220",
    "0.02, 0.2, 1000",
    "5, 25, 16",
    "0.2, 25, 400",
    "100, 150, 6"
  })
  void aConsumerStaysBusyWithLittleInFlight(double workMillis, double oneWayMillis, int most) {
    Worker worker = new Worker(AUTO, workMillis);
    worker.oneWayMillis = oneWayMillis;

    assertThat(
            worker.settleAndMeasure(workMillis < 0.1 ? 500 : workMillis < 100 ? 10_000 : 100_000))
        .isGreaterThan(0.97);
    assertThat(worker.mostInFlight).isLessThanOrEqualTo(most);
  }

  @ParameterizedTest(name = "{0} ms of work, batches of {1}")
  @CsvSource({"5, 2", "5, 3", "5, 50", "100, 20", "0.5, 500"})
  void aLateAcknowledgerGetsOneBatchAndALittleMore(double workMillis, int batch) {
    Worker worker = new Worker(AUTO, workMillis);
    worker.batches = () -> batch;

    assertThat(worker.settleAndMeasure(60_000)).isGreaterThan(0.97);
    assertThat(worker.mostInFlight).isLessThanOrEqualTo(batch + 4);
  }

  @ParameterizedTest(name = "{0} ms of work, acknowledged {1} ms later")
  @CsvSource({"1, 500, 1000", "10, 500, 110", "10, 1000, 220"})
  void aConsumerThatWorksOnManyAtOnceGetsThemAll(double workMillis, double lateMillis, int most) {
    Worker worker = new Worker(AUTO, workMillis);
    worker.acknowledgeAfterMillis = lateMillis;
    assertThat(worker.settleAndMeasure(40_000)).isGreaterThan(0.95);
    assertThat(worker.mostInFlight).isLessThanOrEqualTo(2 * most);

    worker.acknowledgeAfterMillis = 0;
    worker.workMillis = 20;
    worker.settleAndMeasure(60_000);
    assertThat(worker.mostInFlight).isLessThanOrEqualTo(8);
  }

  @ParameterizedTest(name = "{0} ms of work, batches of {1}")
  @CsvSource({"1, 10", "1, 100", "0.2, 100"})
  void batchesAcrossALongLinkDoNotWaitForEachOther(double workMillis, int batch) {
    Worker worker = new Worker(AUTO, workMillis);
    worker.oneWayMillis = 25;
    worker.batches = () -> batch;
    assertThat(worker.settleAndMeasure(15_000)).isGreaterThan(0.9);
  }

  @Test
  void aLowerImportanceThatNoMessageHasDoesNotSlowBatchesAcrossALongLink() {
    Worker worker = new Worker("policies: [{when: {selector: bulk}, importance: low}]", 1);
    worker.oneWayMillis = 25;
    worker.batches = () -> 50;
    assertThat(worker.settleAndMeasure(15_000)).isGreaterThan(0.9);
  }

  @Test
  void urgentMessagesNeverWaitBehindASecondBatch() {
    Worker worker = new Worker(AUTO, 5);
    worker.batches = () -> 50;
    worker.urgentEvery = 10;
    worker.runUntilFirstAcknowledgement();
    worker.simulation.runMillis(2000);
    worker.mostInFlight = 0;
    worker.simulation.runMillis(400_000);
    assertThat(worker.done).isGreaterThan(79_000);
    assertThat(worker.mostInFlight).isLessThanOrEqualTo(54);
  }

  @Test
  void aConsumerThatAcknowledgesByTheClockStaysBusy() {
    Worker worker = new Worker(AUTO, 10);
    worker.acknowledgeEveryMillis = 1000;
    assertThat(worker.settleAndMeasure(15_000)).isGreaterThan(0.95);
  }

  @Test
  void aPauseInsideTheFirstBatchDoesNotHideIt() {
    Worker worker = new Worker(AUTO, 5);
    worker.batches = () -> 50;
    worker.firstBatchPauseMillis = 15;

    assertThat(worker.settleAndMeasure(2500)).isGreaterThan(0.97);
    assertThat(worker.mostInFlight).isLessThanOrEqualTo(54);
  }

  @Test
  void batchesOfAnySizeCostLittle() {
    Worker worker = new Worker(AUTO, 2);
    Random random = new Random(3);
    worker.batches = () -> random.nextInt(1, 100);

    assertThat(worker.settleAndMeasure(60_000)).isGreaterThan(0.95);
  }

  @Test
  void aConsumerThatBeginsToBatchIsServedAndOneThatStopsGetsASmallWindowAgain() {
    Worker worker = new Worker(AUTO, 5);
    worker.settleAndMeasure(1000);

    worker.batches = () -> 40;
    assertThat(worker.settleAndMeasure(20_000)).isGreaterThan(0.97);

    worker.batches = () -> 1;
    worker.settleAndMeasure(120_000);
    assertThat(worker.mostInFlight).isLessThanOrEqualTo(4);
  }

  @Test
  void aFastConsumerThatSlowsDownLosesItsLargeWindow() {
    Worker worker = new Worker(AUTO, 0.05);
    worker.settleAndMeasure(200);

    worker.workMillis = 20;
    worker.settleAndMeasure(25_000);

    assertThat(worker.mostInFlight).isEqualTo(2);
  }

  @Test
  void aNumberHoldsThroughJobsShorterThanItsPatience() {
    Worker worker = new Worker("policies: [{window: {messages: 1, patience: 10 min}}]", 300_000);

    worker.simulation.runMillis(1_000_000);

    assertThat(List.of(worker.done, worker.mostInFlight)).containsExactly(3, 1);
  }

  @Test
  void turningThePolicyOffOpensAFullWindowWithoutAnAcknowledgement() {
    Worker worker = new Worker("policies: [{window: {messages: 1, patience: 1 h}}]", 300_000);
    worker.simulation.runMillis(10);
    assertThat(worker.gate.waitsForWindow()).isTrue();

    worker.simulation.load("mode: off");
    worker.simulation.runMillis(1000);

    assertThat(worker.inFlight).isEqualTo(1000);
    assertThat(worker.gate.waitsForWindow()).isFalse();
  }

  @Test
  void aNumberDoesNotStarveABatch() {
    Worker worker = new Worker("policies: [{window: 1}]", 5);
    worker.batches = () -> 10;

    assertThat(worker.settleAndMeasure(30_000)).isGreaterThan(0.97);
    assertThat(worker.mostInFlight).isBetween(11, 13);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "policies: [{importance: high}]",
        "policies: [{when: {queue: other, selector: urgent}, importance: high}]",
        "policies: [{when: {selector: urgent}, importance: high}, {window: off}]"
      })
  void thereIsNoWindowUnlessMessagesCanDiffer(String policy) {
    Worker worker = new Worker(policy, 5);

    worker.simulation.runMillis(1);

    assertThat(worker.mostInFlight).isEqualTo(1000);
  }
}
