package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** The send gate of an application's threads. */
class CallerGateTest {
  private static final Client APPLICATION = new Client.Builder("application").build();
  private static final String POLICY =
      """
      capacity: {send: 500 KB/s}
      policies:
        - {when: {queue: alerts}, importance: critical}
        - {when: {queue: low}, importance: 3}
      """;

  private final Simulation simulation = new Simulation(POLICY);

  @ParameterizedTest
  @ValueSource(ints = {100, 16_000, 200_000})
  void aFloodKeepsToTheCapacityAndAlertsPassIt(int bytes) {
    Sender flood = new Sender("bulk", bytes).send(Integer.MAX_VALUE);
    Sender alerts = new Sender("alerts", 1000);
    simulation.every(47, () -> alerts.send(1));
    simulation.runMillis(30_000);
    assertThat(flood.sentBytes + alerts.sentBytes).isCloseTo(15_000_000, withinPercentage(2));
    assertThat(alerts.longestWaitNanos).isLessThan(25_000_000);
  }

  @Test
  void floodingThreadsShareByWeight() {
    Sender medium = new Sender("medium", 700).send(Integer.MAX_VALUE);
    Sender low = new Sender("low", 3000).send(Integer.MAX_VALUE);
    simulation.runMillis(30_000);
    assertThat(medium.sentBytes).isCloseTo(10_000_000, withinPercentage(5));
    assertThat(low.sentBytes).isCloseTo(5_000_000, withinPercentage(5));
  }

  @Test
  void aSenderThatGivesUpHoldsNobodyBack() {
    Sender impatient = new Sender("alerts", 50_000).send(10);
    Sender other = new Sender("bulk", 1000).send(500);
    impatient.backlog = 0;
    impatient.gate.giveUp();
    simulation.runMillis(1150);
    assertThat(other.backlog).isZero();
  }

  @Test
  void switchingOffWakesAWaitingSender() {
    simulation.load("policies: [{when: {operation: publish}, limit: {rate: 1/h}}]");
    Sender sender = new Sender("bulk", 1).send(3);
    simulation.runMillis(1000);
    assertThat(sender.backlog).isEqualTo(2);
    simulation.load("mode: off");
    simulation.runMillis(1);
    assertThat(sender.backlog).isZero();
  }

  @Test
  void aWakeThatFailsDuringAnEditIsMadeAgain() {
    simulation.load("policies: [{when: {operation: publish}, limit: {rate: 1/h}}]");
    Sender sender = new Sender("bulk", 1).send(3);
    simulation.runMillis(1000);

    sender.wakesThatFail = 1;
    simulation.load("mode: off");
    simulation.runMillis(1);

    assertThat(simulation.faults).hasSize(1);
    assertThat(sender.backlog).isZero();
  }

  @Test
  void wakesThatKeepFailingLeaveNoOtherSenderWaiting() {
    simulation.load("policies: [{when: {operation: publish}, limit: {rate: 1/h}}]");
    Sender sender = new Sender("bulk", 1).send(3);
    for (int i = 0; i < 20; i++) {
      new Sender("bulk", 1).send(3).wakesThatFail = Integer.MAX_VALUE;
    }
    simulation.runMillis(1000);

    simulation.enforcer.giveUp(new IllegalStateException("hung"));
    simulation.runMillis(1);

    assertThat(simulation.faults).hasSize(1);
    assertThat(sender.backlog).isZero();
  }

  @Test
  void aJvmThatIsBothChargesItsBrokerAndItsApplicationApart() {
    simulation.load("policies: [{when: {operation: [publish, subscribe]}, limit: {rate: 100/s}}]");
    Sender sender = new Sender("bulk", 1).send(Integer.MAX_VALUE);
    var dispatched = simulation.subscribe("application", "bulk").flood(1);
    simulation.runMillis(10_000);
    assertThat(sender.sentBytes).isCloseTo(1000, withinPercentage(2));
    assertThat(dispatched.messages).isCloseTo(1000, withinPercentage(2));
  }

  private final class Sender {
    final CallerGate gate = new CallerGate(simulation.enforcer, this::wake);
    int backlog;
    long sentBytes;
    long longestWaitNanos;
    private final Address address;
    private final int bytes;
    private long sinceNanos;
    int wakesThatFail;

    Sender(String queue, int bytes) {
      this.address = Listener.queue(queue);
      this.bytes = bytes;
    }

    private void wake() {
      if (wakesThatFail > 0) {
        wakesThatFail--;
        throw new IllegalStateException("no wake");
      }
      simulation.after(100_000, this::attempt);
    }

    Sender send(int messages) {
      backlog += messages;
      if (backlog == messages) {
        sinceNanos = simulation.nowNanos();
        attempt();
      }
      return this;
    }

    private void attempt() {
      while (backlog > 0
          && gate.pass(
              gate.classify(Operation.PUBLISH, APPLICATION, address, new Plain()), bytes)) {
        backlog--;
        sentBytes += bytes;
        longestWaitNanos = Math.max(longestWaitNanos, simulation.nowNanos() - sinceNanos);
        sinceNanos = simulation.nowNanos();
      }
    }
  }
}
