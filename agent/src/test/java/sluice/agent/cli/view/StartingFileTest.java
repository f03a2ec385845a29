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
import sluice.agent.report.sample.Kind;
import sluice.agent.report.sample.Sample;
import sluice.enforcement.meter.Count;
import sluice.policy.match.NamePattern;
import sluice.policy.model.Mode;
import sluice.policy.model.Snapshot;
import sluice.policy.read.FileContent;
import sluice.policy.read.PolicyReader;

class StartingFileTest {
  private static final int[] ALPHABET =
      "ab1.*>#/\\\"' ,:{}[]|$^\n\r\t\0é“\u2028\uD83D\uDE00".codePoints().toArray();

  private static String fileFor(Collection<String> names) throws IOException {
    Sample seen = new Sample(0, 10_000, 0);
    for (String name : names) {
      seen.add(Kind.DESTINATION)
          .put("side", "broker")
          .put("name", name)
          .put("type", "queue")
          .put(Count.DELIVERED, 10)
          .put(Count.DELIVERED_BYTES, 1000);
      seen.add(Kind.CLIENT)
          .put("side", "broker")
          .put("name", name)
          .put("user", name)
          .put("remote", "192.0.2.1")
          .put(Count.DELIVERED, 10)
          .put(Count.DELIVERED_BYTES, 1000);
    }
    seen.add(Kind.CLASS)
        .put("side", "broker")
        .put(Count.DELIVERED_BYTES, 50_000)
        .put(Count.SENT_BYTES, 50_000);
    return StartingFile.of(seen);
  }

  private static Snapshot read(String file) {
    return PolicyReader.read(Path.of("start.yaml"), path -> FileContent.of(file.getBytes(UTF_8)));
  }

  @Test
  void anyNameGivesAValidFileThatMatchesIt() throws IOException {
    Random random = new Random(6);
    for (int round = 0; round < 300; round++) {
      List<String> names = Stream.generate(() -> randomName(random)).limit(5).toList();
      Snapshot file = read(fileFor(names));

      assertThat(file.mode).isEqualTo(Mode.OBSERVE);
      for (String name : names) {
        assertThat(NamePattern.ofDestination(Family.patternOf(name)).matches(name))
            .as(name)
            .isTrue();
      }
    }
  }

  @Test
  void theCommentedSettingsAreValidToo() throws IOException {
    String file = fileFor(List.of("alerts", "gps.a", "gps.b", "gps.c", "gps.d"));
    Snapshot uncommented =
        read(file.replaceAll("(?m)^( *)# (  |report:|capacity:|links:|importance:)(?!')", "$1$2"));

    assertThat(uncommented.whole().policies)
        .map(policy -> policy.name)
        .containsExactly("gps", "alerts");
    assertThat(uncommented.whole().capacity.dispatch.perSecond).isEqualTo(5000);
    assertThat(uncommented.whole().links).hasSize(1);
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
