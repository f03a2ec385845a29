package sluice.it;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.jar.JarEntry;
import java.util.jar.JarFile;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.Matrix;
import sluice.testbed.Jvm;

/** The jar credits every library in it. */
@Tag(Matrix.ONCE)
class NoticesIT {
  private static final Pattern LISTED =
      Pattern.compile("(?m)^ +(\\S+?):(\\S+?):jar:(\\S+?):\\w+:(.+\\.jar)");

  private record Library(String group, String name, String version, String file) {}

  @AutoClose private final JarFile jar = new JarFile(Jvm.agentJar().toFile());

  NoticesIT() throws IOException {}

  @Test
  void theIndexNamesExactlyTheBundledLibraries() throws IOException {
    assertThat(text("META-INF/THIRD-PARTY.txt").lines().filter(line -> line.matches("\\S+:\\S+")))
        .containsExactlyInAnyOrderElementsOf(
            libraries().stream()
                .map(each -> String.join(":", each.group(), each.name(), each.version()))
                .toList());
  }

  @Test
  void eachEntryHasALicenceWhoseTextIsInTheJar() throws IOException {
    List<String> paragraphs = List.of(text("META-INF/THIRD-PARTY.txt").split("\\R\\R", -1));
    for (String entry : paragraphs.subList(1, paragraphs.size())) {
      assertThat(entry).contains("  Licence: ", "  Text: ");
      for (String place : entry.replaceAll("(?s).*  Text: ", "").strip().split(" ", -1)) {
        assertThat(jar.stream().filter(file -> file.getName().startsWith("META-INF/" + place)))
            .as(place)
            .anySatisfy(
                file ->
                    assertThat(text(file.getName()))
                        .containsIgnoringCase("copyright")
                        .doesNotContain("\nimport "));
      }
    }
  }

  @Test
  void noLibrarysOwnNoticeIsLost() throws IOException {
    for (Library library : libraries()) {
      try (JarFile own = new JarFile(library.file())) {
        for (JarEntry notice : own.stream().filter(NoticesIT::isNotice).toList()) {
          assertThat(text("META-INF/third-party/" + library.name() + "/" + notice.getName()))
              .isEqualTo(new String(own.getInputStream(notice).readAllBytes(), UTF_8));
        }
      }
    }
  }

  private static boolean isNotice(JarEntry entry) {
    return entry
        .getName()
        .matches("(?i).*(licen[cs]e|notice|copying|licenses/[^/])[^/]*(?<!\\.class)");
  }

  /** As Maven resolved them for the jar. */
  private static List<Library> libraries() throws IOException {
    List<Library> libraries =
        LISTED
            .matcher(Files.readString(Jvm.agentJar().resolveSibling("libraries.txt")))
            .results()
            .map(line -> new Library(line.group(1), line.group(2), line.group(3), line.group(4)))
            .toList();
    assertThat(libraries).isNotEmpty();
    return libraries;
  }

  private String text(String name) throws IOException {
    JarEntry entry = jar.getJarEntry(name);
    assertThat(entry).as(name).isNotNull();
    return new String(jar.getInputStream(entry).readAllBytes(), UTF_8);
  }
}
