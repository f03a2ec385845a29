package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.TestInstance;
import sluice.it.support.Matrix;

/**
 * The base of tests that open pages in one browser, with no broker. With {@code
 * -Dsluice.screenshots=DIR}, each test leaves a picture of its last page there.
 */
@Tag(Matrix.ONCE)
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
abstract class PageTest {
  PackagedClasses jar;
  Browser browser;

  /** A new one for each test. */
  Path folder;

  private final List<ScriptedJvm> jvms = new ArrayList<>();
  private Path root;

  @BeforeAll
  void startBrowser() throws Exception {
    // A browser that is ended can still write to its profile, so the build's own clean-up removes
    // it.
    root = Files.createTempDirectory(Path.of("target"), "pages").toAbsolutePath();
    browser = new Browser(root.resolve("profile"));
    jar = new PackagedClasses();
  }

  @BeforeEach
  void makeFolder() throws IOException {
    folder = Files.createTempDirectory(root, "test");
  }

  @AfterEach
  void checkConsole(TestInfo test) throws Exception {
    String pictures = System.getProperty("sluice.screenshots");
    if (pictures != null) {
      browser.screenshot(Path.of(pictures, test.getTestMethod().orElseThrow().getName() + ".png"));
    }
    for (ScriptedJvm jvm : jvms) {
      jvm.close();
    }
    jvms.clear();
    List<String> console = browser.console();
    browser.open("about:blank", 1280, "light");
    assertThat(console).allMatch(line -> line.contains("data.json"));
  }

  @AfterAll
  void closeBrowser() throws IOException {
    if (browser != null) {
      browser.close();
      jar.close();
    }
  }

  /** A broker that logs to the folder {@code logs}. */
  ScriptedJvm broker() throws Exception {
    return jvm("logs", "broker", "east", ScriptedJvm.START_MILLIS);
  }

  ScriptedJvm jvm(String logs, String side, String name, long startMillis) throws Exception {
    ScriptedJvm jvm = new ScriptedJvm(jar, folder.resolve(logs), side, name, startMillis);
    jvms.add(jvm);
    return jvm;
  }

  /** Runs a command with {@code --html}, opens its page, and returns what it printed. */
  String openPageOf(String... words) throws Exception {
    Path page = folder.resolve("page.html");
    String printed =
        jar.command(
            Stream.concat(Stream.of(words), Stream.of("--html=" + page)).toArray(String[]::new));
    browser.open(page.toUri().toString(), 1280, "light");
    return printed;
  }

  String headline() throws Exception {
    return browser.texts("#headline").get(0);
  }

  /** The rows of the table with that key, the headings first, with " | " between the cells. */
  List<String> table(String key) throws Exception {
    return browser.strings(
        "[...document.querySelectorAll('section[data-key=\"%s\"] tr')].map(row => [...row.cells].map(cell => cell.textContent).join(' | '))"
            .formatted(key));
  }

  List<String> legend(String plot) throws Exception {
    return browser.texts("figure[data-key=\"%s\"] li".formatted(plot));
  }

  /** How high a line of a plot is drawn at each of its points, in pixels from the top. */
  List<Double> heights(String plot, String label) throws Exception {
    return browser
        .strings(
            """
            [...document.querySelectorAll('figure[data-key="%s"] path')].find(path => path.textContent === '%s')
              .getAttribute('d').match(/(?<= )[\\d.]+/g)"""
                .formatted(plot, label))
        .stream()
        .map(Double::valueOf)
        .toList();
  }

  /** Whether the first element that matches is wholly in view without scrolling. */
  boolean isOnFirstScreen(String selector) throws Exception {
    return browser
        .evaluate(
            "(box => box.height > 0 && box.bottom + scrollY <= innerHeight)(document.querySelector('%s').getBoundingClientRect())"
                .formatted(selector))
        .asBoolean();
  }
}
