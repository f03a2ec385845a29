package sluice.agent.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Named.named;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.policy.parser.WorkloadReader;
import sluice.policy.resolve.PolicyLinter;

/** The manual's examples are valid, as are the benchmarks' files, and its links lead somewhere. */
class ManualTest {
  private static final Path README = Path.of("../../README.md");
  private static final Path CHANGELOG = Path.of("../../CHANGELOG.md");
  private static final Path CONTRIBUTING = Path.of("../../docs/contributing/README.md");
  private static final Path EXAMPLE = Path.of("example.yaml");
  private static final Pattern YAML =
      Pattern.compile("(?s)(?:```yaml|<<'END')\\R(.*?)(?:```|END\\R)");
  private static final Pattern LINK = Pattern.compile("]\\((?!https?:)([^)]+)\\)");

  /** Stands for any file that an example includes or names. */
  private static final String OTHER_FILE = "policies: [{limit: {rate: 5/s}}]";

  static List<Path> pages() throws IOException {
    try (Stream<Path> files = Files.walk(Path.of("../../docs"))) {
      return Stream.concat(
              Stream.of(README, CHANGELOG), files.filter(file -> file.toString().endsWith(".md")))
          .toList();
    }
  }

  static List<Named<String>> examples() throws IOException {
    List<Named<String>> examples = new ArrayList<>();
    for (Path page : pages()) {
      matches(YAML, page).forEach(example -> examples.add(named(page.toString(), example)));
    }
    try (Stream<Path> files = Files.list(Path.of("../../perf/policies"))) {
      for (Path file : files.toList()) {
        examples.add(named(file.toString(), Files.readString(file)));
      }
    }
    return examples;
  }

  @ParameterizedTest(name = "{index}: {0}")
  @MethodSource("examples")
  void anExampleIsValidAndWarnsOfNothing(String example) {
    if (example.startsWith("classes:")) {
      WorkloadReader load = new WorkloadReader();
      load.addText("example", example);
      assertThat(load.classes()).isNotEmpty();
      return;
    }
    assertThat(
            PolicyLinter.of(
                PolicyReader.read(
                    EXAMPLE,
                    path ->
                        FileContent.of(
                            (path.equals(EXAMPLE) ? example : OTHER_FILE).getBytes(UTF_8)))))
        .isEmpty();
  }

  @ParameterizedTest
  @MethodSource("pages")
  void noExampleEscapesThatCheck(Path page) throws IOException {
    assertThat(YAML.matcher(Files.readString(page)).replaceAll(""))
        .doesNotContainPattern(
            "(?m)^ *(policies|include|capacity|links|shapers|conditions|fleet|classes):( *$| [\\[{])");
  }

  @ParameterizedTest
  @MethodSource("pages")
  void everyLinkHasItsFileAndHeading(Path page) throws IOException {
    for (String link : matches(LINK, page)) {
      String[] parts = link.split("#", -1);
      Path target = parts[0].isEmpty() ? page : page.resolveSibling(parts[0]);
      assertThat(target).exists();
      if (parts.length > 1) {
        assertThat(anchorsOf(target)).as(link).contains(parts[1]);
      }
    }
  }

  @Test
  void theReadmeOrTheContributorsIndexLeadsToEveryPage() throws IOException {
    List<Path> reached = new ArrayList<>(List.of(README));
    for (Path index : List.of(README, CONTRIBUTING)) {
      matches(LINK, index).forEach(link -> reached.add(index.resolveSibling(link)));
    }
    assertThat(reached).containsAll(pages());
  }

  /** As GitHub makes them. */
  private static List<String> anchorsOf(Path page) throws IOException {
    return matches(Pattern.compile("(?m)^#+ (.*)"), page).stream()
        .map(text -> text.toLowerCase(Locale.ROOT).replaceAll("[^\\w -]", "").replace(' ', '-'))
        .toList();
  }

  private static List<String> matches(Pattern pattern, Path page) throws IOException {
    return pattern.matcher(Files.readString(page)).results().map(each -> each.group(1)).toList();
  }
}
