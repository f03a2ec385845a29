package sluice.enforcement.order;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.Test;
import sluice.spi.order.SeenMessages;

class SeenMessagesTest {
  private final SeenMessages seen = new SeenMessages();

  @Test
  void allThatWereSentUpToTheLastSeenCountWhateverTheirNumbers() {
    assertThat(seen.among(List.of(9L, 2L, 1L), 2)).containsOnly(9L, 2L);
  }

  @Test
  void whatWasOvertakenByAnAcknowledgedMessageWasNotSeen() {
    seen.acknowledged(9);
    assertThat(seen.among(List.of(1L, 2L), 9)).isEmpty();
  }

  @Test
  void whatAnAcknowledgementPassedOverWasSeen() {
    seen.passedOver(9);
    seen.acknowledged(1);
    assertThat(seen.among(List.of(9L, 2L), 1)).containsOnly(9L);
  }

  @Test
  void anotherConsumersNumberCoversAllUpToTheLastThatIsNoHigher() {
    assertThat(seen.among(List.of(9L, 2L, 8L), 5)).containsOnly(9L, 2L);
  }

  @Test
  void ofTwoWithOneNumberTheLaterCounts() {
    assertThat(seen.among(List.of(7L, 3L, 7L, 4L), 7)).containsOnly(7L, 3L);
  }

  @Test
  void aTrimForgetsOnlyWhatIsNoLongerUnacknowledged() {
    List.of(7L, 8L, 9L).forEach(seen::passedOver);
    assertThat(seen.needsTrim(2)).isFalse();
    assertThat(seen.needsTrim(1)).isTrue();
    seen.trim(List.of(9L));
    assertThat(seen.among(List.of(9L), 1)).containsOnly(9L);
  }
}
