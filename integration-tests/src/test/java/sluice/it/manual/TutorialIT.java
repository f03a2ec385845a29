package sluice.it.manual;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;
import sluice.testbed.BrokerKind;
import sluice.testbed.Jvm;

/** The tutorial's commands run on Artemis's own distribution, and print what the tutorial says. */
@Tag(Matrix.ONCE)
@Tag(Matrix.SLOW)
class TutorialIT {
  /** Commands, and perhaps their output, in which an ellipsis stands for any text. */
  private static final Pattern STEP =
      Pattern.compile("(?s)```sh\n([^`]*)```(?:(?:(?!```).)*```text\n([^`]*)```)?");

  private static final String END_OF_STEP = "end of step";

  @Test
  void everyStepPrintsWhatTheTutorialShows(@TempDir Path folder) throws Exception {
    assumeTrue(File.separatorChar == '/', "the tutorial needs a POSIX shell");
    List<MatchResult> steps =
        STEP.matcher(Files.readString(Path.of("../docs/tutorial.md"))).results().toList();
    String script =
        steps.stream()
            .map(step -> step.group(1) + "echo " + END_OF_STEP + "\n")
            .collect(joining("", "", "wait $BROKER || true"))
            .replaceFirst(
                "--no-web(.*)",
                "--no-web$1 --no-amqp-acceptor --no-hornetq-acceptor --no-mqtt-acceptor"
                    + " --no-stomp-acceptor --default-port "
                    + Broker.freePort()
                    + "\nsed -i s/max-disk-usage.90/max-disk-usage\\\\>100/ broker/etc/broker.xml");

    Jvm shell =
        Shell.start(
            folder, script, Map.of("ARTEMIS_HOME", BrokerKind.ARTEMIS_2_56.home().toString()));
    try {
      assertThat(shell.awaitExit(300)).as(() -> String.join("\n", shell.output())).isZero();
    } finally {
      shell.closeWithChildren();
    }

    String[] printed = String.join("\n", shell.output()).split(END_OF_STEP, -1);
    assertThat(steps).filteredOn(step -> step.group(2) != null).hasSizeGreaterThan(3);
    for (int i = 0; i < steps.size(); i++) {
      if (steps.get(i).group(2) != null) {
        assertThat(inOneLine(printed[i])).containsPattern(patternOf(steps.get(i).group(2)));
      }
    }
  }

  private static String patternOf(String shown) {
    return Stream.of(inOneLine(shown).split(" ?… ?", -1))
        .map(Pattern::quote)
        .collect(joining(".*"));
  }

  private static String inOneLine(String text) {
    return text.strip().replaceAll("\\s+", " ");
  }
}
