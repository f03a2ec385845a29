package sluice.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.policy.read.FileContent;
import sluice.policy.read.PolicyReader;
import sluice.policy.resolve.Review;

/**
 * The policy files that the manual shows, and those that the benchmarks use, are valid and warn of
 * nothing.
 */
class ManualTest {
  static Stream<String> examples() throws IOException {
    List<String> examples = new ArrayList<>();
    for (String page :
        List.of(
            "../README.md",
            "../docs/policy.md",
            "../docs/backlogs.md",
            "../docs/producers.md",
            "../docs/applications.md",
            "../docs/conditions.md",
            "../docs/dropping.md",
            "../docs/fleet.md",
            "../docs/regulation.md",
            "../docs/reports.md",
            "../docs/shaping.md")) {
      String[] pieces = Files.readString(Path.of(page)).split("```", -1);
      Stream.of(pieces)
          .filter(piece -> piece.startsWith("yaml"))
          .forEach(piece -> examples.add(piece.substring("yaml".length())));
    }
    try (Stream<Path> files = Files.list(Path.of("../perf/policies"))) {
      for (Path file : files.toList()) {
        examples.add(Files.readString(file));
      }
    }
    return examples.stream();
  }

  @ParameterizedTest(name = "example {index}")
  @MethodSource("examples")
  void isValid(String example) {
    assertThat(
            Review.of(
                PolicyReader.read(
                    Path.of("example.yaml"), path -> FileContent.of(example.getBytes(UTF_8)))))
        .isEmpty();
  }
}
