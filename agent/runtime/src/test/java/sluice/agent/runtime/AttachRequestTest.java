package sluice.agent.runtime;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.agent.bootstrap.AgentOptions;
import sluice.policy.parser.OverrideRequest;

class AttachRequestTest {
  private static final AgentOptions OPTIONS = new AgentOptions("/etc/qos, 2.yaml", "hill");
  private static final OverrideRequest PAUSE =
      new OverrideRequest(OverrideRequest.Action.PAUSE, Map.of("queue", "jobs", "for", "1h"));

  /** Release 0.1.0 detaches for fewer than three lines, and else reads the third as a file. */
  private static Properties answerOfFirstRelease(AttachRequest request) {
    String[] lines = request.toString().split("\n", 3);
    Properties answered = new Properties();
    answered.setProperty(
        lines[0],
        lines.length < 3
            ? "ok detached"
            : lines[2].equals(OPTIONS.policy) ? "ok already attached" : "no such file");
    return answered;
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void anAttachArrivesUnchanged(boolean hasVariables) {
    AttachRequest arrived =
        AttachRequest.parse(AttachRequest.toAttach(OPTIONS, hasVariables).toString());

    assertThat(arrived.options).usingRecursiveComparison().isEqualTo(OPTIONS);
    assertThat(arrived.override).isNull();
  }

  @Test
  void aTemporaryAttachAndItsEndArriveUnchanged() {
    AttachRequest attach = AttachRequest.parse(AttachRequest.temporary(OPTIONS).toString());
    AttachRequest detach = AttachRequest.parse(AttachRequest.temporary(null).toString());

    assertThat(attach.options).usingRecursiveComparison().isEqualTo(OPTIONS);
    assertThat(List.of(attach, detach)).allMatch(each -> each.isTemporary && each.override == null);
    assertThat(detach.options).isNull();
  }

  @Test
  void aPauseArrivesUnchanged() {
    assertThat(AttachRequest.parse(AttachRequest.toOverride(PAUSE).toString()).override)
        .isEqualTo(PAUSE.encode());
  }

  @Test
  void theFirstReleaseTakesAPlainFileAndIsNamed() {
    AttachRequest request = AttachRequest.toAttach(OPTIONS, false);
    Properties answered = answerOfFirstRelease(request);

    assertThat(request.answerIn(answered)).isEqualTo("already attached");
    assertThat(request.otherReleaseIn(answered))
        .contains("runs the first release of Sluice, 0.1.0", "only a restart");
  }

  @Test
  void theFirstReleaseRefusesWhatItWouldMisread() {
    for (AttachRequest request :
        List.of(
            AttachRequest.toOverride(PAUSE),
            AttachRequest.temporary(OPTIONS),
            AttachRequest.temporary(null),
            AttachRequest.toAttach(OPTIONS, true))) {
      Properties answered = answerOfFirstRelease(request);

      assertThat(request.succeededIn(answered)).isFalse();
      assertThat(request.answerIn(answered))
          .startsWith("that JVM's Sluice")
          .endsWith("nothing was changed");
    }
  }
}
