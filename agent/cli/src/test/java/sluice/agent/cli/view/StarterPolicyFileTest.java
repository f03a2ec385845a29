package sluice.agent.cli.view;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Path;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.PolicyText;
import sluice.enforcement.metrics.CounterKind;
import sluice.policy.match.NamePattern;
import sluice.policy.model.Mode;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;

class StarterPolicyFileTest {
  private static final int[] ALPHABET =
      "ab1.*>#/\\\"' ,:{}[]|$^\n\r\t\0é“\u2028\uD83D\uDE00".codePoints().toArray();

  private static String fileFor(Collection<String> names) throws IOException {
    Sample seen = new Sample(0, 10_000, 0);
    for (String name : names) {
      seen.add(RowKind.DESTINATION)
          .put("side", "broker")
          .put("name", name)
          .put("type", "queue")
          .put(CounterKind.DELIVERED, 10)
          .put(CounterKind.DELIVERED_BYTES, 1000);
      seen.add(RowKind.CLIENT)
          .put("side", "broker")
          .put("name", name)
          .put("user", name)
          .put("remote", "192.0.2.1")
          .put(CounterKind.DELIVERED, 10)
          .put(CounterKind.DELIVERED_BYTES, 1000);
    }
    seen.add(RowKind.CLASS)
        .put("side", "broker")
        .put(CounterKind.DELIVERED_BYTES, 50_000)
        .put(CounterKind.SENT_BYTES, 50_000);
    return StarterPolicyFile.of(seen);
  }

  private static PolicySnapshot read(String file) {
    return PolicyReader.read(Path.of("start.yaml"), path -> FileContent.of(file.getBytes(UTF_8)));
  }

  @Test
  void anyNameGivesAValidFileThatMatchesIt() throws IOException {
    Random random = new Random(6);
    for (int round = 0; round < 300; round++) {
      List<String> names = Stream.generate(() -> randomName(random)).limit(5).toList();
      PolicySnapshot file = read(fileFor(names));

      assertThat(file.mode).isEqualTo(Mode.OBSERVE);
      for (String name : names) {
        assertThat(NamePattern.ofDestination(PolicyText.patternOf(name)).matches(name))
            .as(name)
            .isTrue();
      }
    }
  }

  @Test
  void theCommentedSettingsAreValidToo() throws IOException {
    String file = fileFor(List.of("alerts", "gps.a", "gps.b", "gps.c", "gps.d"));
    PolicySnapshot uncommented =
        read(file.replaceAll("(?m)^( *)# (  |report:|capacity:|links:|importance:)(?!')", "$1$2"));

    assertThat(uncommented.withObserved().policies)
        .map(policy -> policy.name)
        .containsExactly("gps", "alerts");
    assertThat(uncommented.withObserved().capacity.dispatch.perSecond).isEqualTo(5000);
    assertThat(uncommented.withObserved().links).hasSize(1);
  }

  @Test
  void withoutTrafficItSaysWhatToDo() {
    assertThatThrownBy(() -> fileFor(List.of())).hasMessageContaining("let traffic pass");
  }

  private static String randomName(Random random) {
    int[] letters =
        random
            .ints(1 + random.nextInt(random.nextInt(10) == 0 ? 300 : 6), 0, ALPHABET.length)
            .map(at -> ALPHABET[at])
            .toArray();
    return new String(letters, 0, letters.length);
  }
}
