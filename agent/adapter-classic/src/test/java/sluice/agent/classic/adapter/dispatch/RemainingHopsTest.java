package sluice.agent.classic.adapter.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import org.apache.activemq.command.BrokerId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Each letter is a broker, and the message is at {@code a}. */
class RemainingHopsTest {
  @ParameterizedTest(name = "{0}")
  @CsvSource({
    "straight to the consumer, c, b, 2, false",
    "back to where it came from and on from there, c, bc, 2, true",
    "the same with a hop more, c, bc, 3, false",
    "the same without a limit, c, bc, -1, false",
    "over a third broker, d, bc, 2, true",
    "over a third broker to where it came from, c, cb, 2, false",
    "not yet forwarded and far enough, , bc, 2, false",
    "not yet forwarded and too far, , bcd, 2, true",
    "back along a chain, cb, cb, 2, false"
  })
  void aRouteIsTooLongIfAHopThatIsNoReplayIsPastTheLimit(
      String name, String passed, String route, int limit, boolean tooFew) {
    assertThat(RemainingHops.areTooFew(brokers(passed), brokers(route), limit)).isEqualTo(tooFew);
  }

  private static BrokerId[] brokers(String letters) {
    return letters == null
        ? null
        : letters
            .chars()
            .mapToObj(letter -> new BrokerId(String.valueOf((char) letter)))
            .toArray(BrokerId[]::new);
  }
}
