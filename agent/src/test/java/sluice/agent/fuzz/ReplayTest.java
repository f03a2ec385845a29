package sluice.agent.fuzz;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** A seed that its parser has come to refuse would keep the fuzzer at the surface. */
class ReplayTest {
  static List<Arguments> inputs() throws IOException {
    List<Arguments> inputs = new ArrayList<>();
    for (Fuzzer fuzzer : Fuzzer.values()) {
      try (Stream<Path> files = Files.list(fuzzer.seeds())) {
        files.sorted().forEach(file -> inputs.add(arguments(fuzzer, file)));
      }
    }
    return inputs;
  }

  @ParameterizedTest(name = "{1}")
  @MethodSource("inputs")
  void isAcceptedUnlessItsNameSaysOtherwise(Fuzzer fuzzer, Path file) throws Exception {
    assertThat(fuzzer.target.accepts(Files.readAllBytes(file)))
        .isEqualTo(!file.getFileName().toString().startsWith("refused"));
  }
}
