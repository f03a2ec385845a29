package sluice.controller.control;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static sluice.controller.control.ReplayFilter.Result.FRESH;
import static sluice.controller.control.ReplayFilter.Result.IGNORED;
import static sluice.controller.control.ReplayFilter.Result.STALE;

import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class ReplayFilterTest {
  private final ReplayFilter replayFilter = new ReplayFilter();

  @Test
  void aRunCountsFromItsSecondNoteAndEachNoteOnce() {
    assertThat(
            List.of(
                judge("r", 1, 50),
                judge("r", 2, 51),
                judge("r", 2, 51),
                judge("r", 3, 52),
                judge("r", 1, 52)))
        .containsExactly(IGNORED, FRESH, IGNORED, FRESH, IGNORED);
  }

  @Test
  void aNoteThatWasHeldUpIsStale() {
    judge("r", 1, 50);
    judge("r", 2, 51);

    assertThat(List.of(judge("r", 3, 60), judge("r", 4, 60), judge("r", 11, 60)))
        .containsExactly(STALE, STALE, FRESH);
  }

  @Test
  void aBurstOfOldNotesProvesNoRun() {
    assertThat(IntStream.range(1, 20).mapToObj(second -> judge("r", second, 50)))
        .containsOnly(IGNORED);
  }

  @Test
  void anotherRunCannotDisplaceOneThatSpeaks() {
    judge("r", 1, 50);
    for (int second = 2; second < 10; second++) {
      assertThat(judge("r", second, 49 + second)).isEqualTo(FRESH);
      assertThat(judge("s", second, 49 + second)).isEqualTo(IGNORED);
    }

    assertThat(List.of(judge("s", 10, 59), judge("r", 11, 60))).containsExactly(FRESH, IGNORED);
  }

  @Test
  void aSenderWhoseClockHasStoodStillIsHeardAgain() {
    judge("r", 1, 50);
    judge("r", 2, 51);

    assertThat(List.of(judge("r", 3, 500), judge("r", 4, 501), judge("r", 5, 502)))
        .containsExactly(IGNORED, FRESH, FRESH);
  }

  @Test
  void textSurvivesTheWireAndDamageNeverEscapesAsAnotherException() {
    String name = "<a b=c>\n%+é";
    String text =
        new ControlMessage(
                "f",
                "a",
                "*",
                "r",
                5,
                6,
                List.of(new ControlRecord("broker").put("id", name).put("load", 0.25)))
            .toString();
    assertThat(ControlMessage.parse(text).subject().text("id")).isEqualTo(name);
    assertThat(ControlMessage.parse(text).subject().number("load")).isEqualTo(0.25);

    Random random = new Random(1);
    for (int i = 0; i < 5000; i++) {
      StringBuilder damaged = new StringBuilder(text);
      damaged.setCharAt(random.nextInt(text.length()), " =%\n-9e".charAt(random.nextInt(7)));
      assertThat(
              catchThrowable(
                  () -> ControlMessage.parse(damaged.toString()).subject().number("load")))
          .matches(thrown -> thrown == null || thrown instanceof IllegalArgumentException);
    }
    assertThatThrownBy(() -> ControlMessage.parse(text.substring(0, text.length() - 5)))
        .hasMessage("it is cut short");
  }

  /** The sender writes one a second. */
  private ReplayFilter.Result judge(String run, int sentAt, int arrivedAt) {
    return replayFilter.classify(
        new ControlMessage("f", "a", "*", run, 1000L * sentAt, sentAt, List.of()),
        SECONDS.toNanos(arrivedAt),
        SECONDS.toNanos(1));
  }
}
