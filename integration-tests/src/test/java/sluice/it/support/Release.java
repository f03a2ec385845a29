package sluice.it.support;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import sluice.testbed.BrokerKind;

/** A release of a broker that {@code docs/hooks.md} names, with the modules that it names. */
public record Release(String broker, String version, List<String> modules) {
  private static final Pattern ROW =
      Pattern.compile("(?m)^\\| (Classic|Artemis) \\| ([\\d., ]+) \\| (.*) \\|$");
  private static final Path FOLDER = Path.of(System.getProperty("sluice.brokers"), "releases");

  public static List<Release> resolveAll() throws IOException, InterruptedException {
    return resolve(listed());
  }

  /** One project cannot depend on many versions, so a second Maven run resolves a module each. */
  public static List<Release> resolve(List<Release> all) throws IOException, InterruptedException {
    for (Release release : all) {
      writePom(release.folder(), "<dependencies>" + release.dependencies() + "</dependencies>");
    }
    writePom(
        FOLDER,
        all.stream()
            .map(release -> "<module>" + release.folder().getFileName() + "</module>")
            .collect(joining("", "<modules>", "</modules>")));
    Process maven =
        new ProcessBuilder(
                Path.of(System.getProperty("sluice.maven"), "bin", "mvn").toString(),
                "--batch-mode",
                "--quiet",
                "-Dmaven.repo.local=" + System.getProperty("sluice.repository"),
                "-Dmdep.outputFile=class-path.txt",
                "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath")
            .directory(FOLDER.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(maven.getInputStream().readAllBytes(), UTF_8);
    assertThat(maven.waitFor()).as(output).isZero();
    return all;
  }

  public BrokerKind kind() {
    return broker.equals("Artemis") ? BrokerKind.ARTEMIS_2_57 : BrokerKind.CLASSIC_6;
  }

  public String classPath() throws IOException {
    return Files.readString(folder().resolve("class-path.txt")).strip();
  }

  public List<Path> jars() throws IOException {
    return Stream.of(classPath().split(File.pathSeparator, -1)).map(Path::of).toList();
  }

  @Override
  public String toString() {
    return broker + " " + version;
  }

  private static List<Release> listed() throws IOException {
    List<Release> all = new ArrayList<>();
    Matcher row = ROW.matcher(Files.readString(Path.of("../docs/hooks.md")));
    while (row.find()) {
      for (String version : row.group(2).split(", ", -1)) {
        all.add(
            new Release(
                row.group(1), version, List.of(row.group(3).replace("`", "").split(", ", -1))));
      }
    }
    return all;
  }

  private Path folder() {
    return FOLDER.resolve(broker + "-" + version);
  }

  private String dependencies() {
    // Artemis has had a group of its own since 2.50.
    boolean moved = kind().isArtemis() && version.compareTo("2.50") >= 0;
    String group = moved ? "org.apache.artemis" : "org.apache.activemq";
    String prefix = kind().isArtemis() ? "artemis-" : "activemq-";
    return dependency("org.slf4j", "slf4j-api", "2.0.17")
        + dependency("org.slf4j", "slf4j-simple", "2.0.17")
        + modules.stream()
            .map(module -> dependency(group, prefix + module, version))
            .collect(joining());
  }

  private static String dependency(String group, String name, String version) {
    return """
        <dependency><groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version></dependency>
        """
        .formatted(group, name, version);
  }

  private static void writePom(Path folder, String content) throws IOException {
    Files.writeString(
        Files.createDirectories(folder).resolve("pom.xml"),
        """
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>sluice.releases</groupId><artifactId>%s</artifactId><version>1</version>
          <packaging>pom</packaging>
          %s
        </project>
        """
            .formatted(folder.getFileName(), content));
  }
}
