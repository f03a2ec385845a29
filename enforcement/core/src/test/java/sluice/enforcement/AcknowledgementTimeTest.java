package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.LongStream;
import org.HdrHistogram.Histogram;
import org.junit.jupiter.api.Test;
import sluice.enforcement.metrics.TimerKind;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.Settlement;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** The time from a message's arrival to its acknowledgement, and its two parts. */
class AcknowledgementTimeTest {
  private static final Address JOBS = Address.of(Address.Kind.QUEUE, "jobs");

  private final Simulation sim = new Simulation("mode: observe");
  private final Deliveries deliveries = sim.enforcer.settlements.newDeliveries();
  private final ConsumerGate gate =
      new RegisteredConsumer(
              sim.enforcer, new Client.Builder("worker").build(), Operation.SUBSCRIBE)
          .newGate(new SerialDispatchTrigger(sim.enforcer, () -> false), () -> false, () -> 0);

  @Test
  void itIsSplitIntoTheTimeInTheBrokerAndAtTheConsumer() {
    dispatch(1, 4);
    sim.runMillis(25_000);
    deliveries.take(1L).settle(Settlement.ACKNOWLEDGED);

    assertThat(millis(TimerKind.WAITING, 100)).isCloseTo(4, withinPercentage(1));
    assertThat(millis(TimerKind.AT_CONSUMER, 100)).isCloseTo(25_000, withinPercentage(1));
    assertThat(millis(TimerKind.TOTAL, 100)).isCloseTo(25_004, withinPercentage(1));
  }

  @Test
  void aFailedDeliveryHasNoTotal() {
    dispatch(1, 0);
    deliveries.takeAll().settle(Settlement.FAILED);

    assertThat(histogram(TimerKind.TOTAL)).isNull();
  }

  @Test
  void aFastFlowIsSampledAndStillGivesItsPercentiles() {
    int recorded = 0;
    LongStream.range(0, 20_000).forEach(id -> dispatch(id, 0));
    for (long id = 0; id < 20_000; id++) {
      sim.runMillis(1);
      Deliveries.Pending one = deliveries.take(id);
      recorded += one.isEmpty() ? 0 : 1;
      one.settle(Settlement.ACKNOWLEDGED);
    }

    assertThat(recorded).isLessThan(2500);
    assertThat(histogram(TimerKind.TOTAL).getTotalCount()).isBetween(19_900L, 20_000L);
    assertThat(millis(TimerKind.TOTAL, 50)).isCloseTo(10_000, withinPercentage(2));
    assertThat(millis(TimerKind.TOTAL, 99)).isCloseTo(19_800, withinPercentage(2));
  }

  @Test
  void anAcknowledgementOfManySettlesTheTimedOnesAmongThem() {
    LongStream.range(0, 10_000).forEach(id -> dispatch(id, 0));

    deliveries.takeUpTo("one that was not timed", 4000).settle(Settlement.ACKNOWLEDGED);

    assertThat(histogram(TimerKind.TOTAL).getTotalCount()).isBetween(5900L, 6000L);
  }

  @Test
  void messagesThatAConsumerSitsOnAreReportedAsWaiting() {
    dispatch(1, 500);
    dispatch(2, 0);
    assertThat(sim.enforcer.gates.waitStatus()).isEmpty();

    sim.runMillis(3000);

    assertThat(sim.enforcer.gates.waitStatus())
        .singleElement()
        .satisfies(
            wait -> {
              assertThat(wait.reason).contains("has not acknowledged");
              assertThat(wait.unacknowledged().messages).isEqualTo(2);
              assertThat(wait.unacknowledged().oldestNanos).isEqualTo(3_500_000_000L);
            });
    deliveries.takeAll().settle(Settlement.ACKNOWLEDGED);
    assertThat(sim.enforcer.gates.waitStatus()).isEmpty();
  }

  @Test
  void whatWasAcknowledgedDuringADetachIsForgotten() {
    dispatch(1, 0);
    sim.enforcer.settlements.abandonRecords();
    sim.runMillis(3000);
    assertThat(sim.enforcer.gates.waitStatus()).isEmpty();

    dispatch(2, 0);

    assertThat(deliveries.take(1L).isEmpty()).isTrue();
    assertThat(deliveries.take(2L).isEmpty()).isFalse();
  }

  @Test
  void anAbandonedRecordEndsOnceAlthoughItWasTakenAndIsSettledLater() {
    List<Settlement> heard = new ArrayList<>();
    sim.enforcer.settlements.listen((trafficClass, outcome, nanos) -> heard.add(outcome));
    dispatch(1, 0);
    Deliveries.Pending taken = deliveries.take(1L);

    sim.enforcer.settlements.abandonRecords();
    sim.enforcer.settlements.endAbandoned();
    dispatch(1, 0);
    taken.settle(Settlement.EXPIRED);
    deliveries.take(1L).settle(Settlement.ACKNOWLEDGED);

    assertThat(heard).containsExactly(Settlement.ACKNOWLEDGED);
  }

  private void dispatch(long id, long waitedMillis) {
    Plain message =
        new Plain() {
          @Override
          public long stamp() {
            return id;
          }

          @Override
          public long waitedMicros() {
            return waitedMillis * 1000;
          }

          @Override
          public Deliveries deliveries() {
            return deliveries;
          }
        };
    assertThat(gate.admit(JOBS, message)).isTrue();
  }

  private Histogram histogram(TimerKind stage) {
    return sim.enforcer.metrics.settle().get(0).histogram(stage);
  }

  private double millis(TimerKind stage, double percentile) {
    return histogram(stage).getValueAtPercentile(percentile) / 1e6;
  }
}
