package sluice.enforcement;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.spi.ingress.MemoryGauge;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

class ProducerGateTest {
  private static final String RANKS =
      "policies: [{when: {user: low}, importance: low}, {when: {user: alert}, importance: critical}]";

  private Simulation simulation;
  private int percentFull;

  private final MemoryGauge memory =
      new MemoryGauge() {
        @Override
        public int percentFull() {
          return percentFull;
        }

        @Override
        public long limitBytes() {
          return 10_800_000;
        }
      };

  /** Sends again 20 microseconds after each time that it may. */
  private final class Flooder {
    final Plain message = new Plain();
    final PolicyProducerGate gate;
    long sent;

    Flooder(String client, long bytes) {
      gate =
          new PolicyProducerGate(
              simulation.enforcer, new Client.Builder(client).user(client).build());
      message.bytes = bytes;
      sendSoon();
    }

    private void sendSoon() {
      simulation.after(
          20_000,
          () -> {
            sent += message.bytes;
            if (gate.charge(Address.of(Address.Kind.TOPIC, "t"), message, memory)) {
              sendSoon();
            } else {
              gate.whenPaid(this::sendSoon);
            }
          });
    }
  }

  @AfterEach
  void nothingFailed() {
    assertThat(simulation.faults).isEmpty();
  }

  @Test
  void clientsShareTheIngressEquallyWhateverTheirSizesAndProducers() {
    simulation = new Simulation("capacity: {ingress: 2 MB/s}");
    Flooder small = new Flooder("a", 200);
    List<Flooder> many =
        List.of(new Flooder("b", 16_000), new Flooder("b", 1000), new Flooder("b", 1000));

    simulation.runMillis(5000);

    assertThat(small.sent).isCloseTo(5_000_000, withinPercentage(5));
    assertThat(many.stream().mapToLong(each -> each.sent).sum())
        .isCloseTo(5_000_000, withinPercentage(5));
  }

  @Test
  void importanceDividesTheIngressByWeight() {
    simulation = new Simulation("capacity: {ingress: 900 KB/s}\n" + RANKS);
    Flooder low = new Flooder("low", 1000);
    Flooder medium = new Flooder("medium", 1000);

    simulation.runMillis(5000);

    assertThat(low.sent).isCloseTo(500_000, withinPercentage(5));
    assertThat(medium.sent).isCloseTo(4_000_000, withinPercentage(5));
  }

  @Test
  void aGuaranteeOnPublishComesBeforeImportance() {
    simulation =
        new Simulation(
            """
        capacity: {ingress: 1 MB/s}
        scheduling: {strategy: strict}
        policies: [{when: {operation: publish, user: low}, importance: low, guarantee: 200 KB/s}]
        """);
    Flooder low = new Flooder("low", 1000);
    new Flooder("medium", 1000);

    simulation.runMillis(5000);

    assertThat(low.sent).isCloseTo(1_000_000, withinPercentage(5));
  }

  @Test
  void onlyALimitThatNamesPublishingHoldsAProducer() {
    simulation =
        new Simulation(
            """
        capacity: {dispatch: 1 KB/s}
        policies:
          - {limit: {rate: 1/s}}
          - {when: {operation: publish, user: held}, limit: {rate: 100/s}}
        """);
    Flooder held = new Flooder("held", 1);
    Flooder free = new Flooder("free", 1);

    simulation.runMillis(1000);

    assertThat(held.sent).isBetween(100L, 105L);
    assertThat(free.sent).isEqualTo(50_000);
  }

  @ParameterizedTest(name = "{0}% full")
  @CsvSource({"81, false, false", "82, true, false", "88, true, true", "100, true, true"})
  void shortMemorySlowsTheLeastImportantFirstAndTheMostImportantNever(
      int percent, boolean lowSlowed, boolean mediumSlowed) {
    simulation = new Simulation(RANKS);
    percentFull = percent;
    List<Flooder> producers =
        List.of(new Flooder("low", 1000), new Flooder("medium", 1000), new Flooder("alert", 1000));

    simulation.runMillis(2500);

    // A thousand bytes are a second's trickle here.
    assertThat(producers)
        .extracting(each -> each.sent == 3000)
        .containsExactly(lowSlowed, mediumSlowed, false);
    percentFull = 50;
    simulation.runMillis(50);
    assertThat(producers).allMatch(each -> each.sent > 100_000);
  }

  @Test
  void aTransactionIsNotHeldForMemoryThatItMayHoldItself() {
    simulation = new Simulation(RANKS);
    percentFull = 95;
    Flooder low = new Flooder("low", 1000);
    low.message.continuesTransaction = true;

    simulation.runMillis(10);

    assertThat(low.sent).isEqualTo(500_000);
  }

  @Test
  void aReloadFreesAProducerThatWaits() {
    simulation = new Simulation("policies: [{when: {operation: publish}, limit: {rate: 1/h}}]");
    Flooder held = new Flooder("held", 1);
    simulation.runMillis(1000);
    assertThat(held.sent).isEqualTo(2);

    simulation.load("mode: off");
    simulation.runMillis(10);

    assertThat(held.sent).isGreaterThan(400);
  }
}
