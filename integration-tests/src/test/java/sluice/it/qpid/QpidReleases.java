package sluice.it.qpid;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Fetches the libraries of Broker-J's releases and older clients, each set apart from the others.
 */
final class QpidReleases {
  private static final Pattern ROW = Pattern.compile("(?m)^\\| Qpid Broker-J \\| ([\\d., ]+) \\|$");
  private static final Path FOLDER = Path.of(System.getProperty("sluice.brokers"), "qpid-releases");

  private QpidReleases() {}

  /** The releases that the contributors' page on Broker-J names. */
  static List<String> listed() throws IOException {
    Matcher row = ROW.matcher(Files.readString(Path.of("../docs/contributing/behaviour/qpid.md")));
    assertThat(row.find()).isTrue();
    return List.of(row.group(1).split(", ", -1));
  }

  /** The class path of one release, with the memory store, AMQP 1.0 and these further modules. */
  static String broker(String version, String... modules) throws IOException, InterruptedException {
    List<String> names =
        new ArrayList<>(
            List.of(
                "broker-core", "broker-plugins-amqp-1-0-protocol", "broker-plugins-memory-store"));
    Collections.addAll(names, modules);
    List<String> artifacts =
        new ArrayList<>(List.of("org.slf4j:slf4j-api:2.0.17", "org.slf4j:slf4j-simple:2.0.17"));
    if (version.startsWith("10.")) {
      // The test bed's host needs it, and the broker has moved on to another package.
      names.add("com.fasterxml.jackson.core:jackson-databind:2.22.4");
    }
    for (String name : names) {
      artifacts.add(name.contains(":") ? name : "org.apache.qpid:qpid-" + name + ":" + version);
    }
    return resolve(artifacts);
  }

  /** One project cannot depend on many versions, so this runs Maven on a project of its own. */
  static String resolve(List<String> artifacts) throws IOException, InterruptedException {
    Path folder =
        Files.createDirectories(FOLDER.resolve(Integer.toHexString(artifacts.hashCode())));
    Files.writeString(
        folder.resolve("pom.xml"),
        """
        <project>
          <modelVersion>4.0.0</modelVersion>
          <groupId>sluice.releases</groupId><artifactId>qpid</artifactId><version>1</version>
          <dependencyManagement><dependencies>%1$s</dependencies></dependencyManagement>
          <dependencies>%1$s</dependencies>
        </project>
        """
            .formatted(artifacts.stream().map(QpidReleases::dependency).collect(joining())));
    Process maven =
        new ProcessBuilder(
                Path.of(System.getProperty("sluice.maven"), "bin", "mvn").toString(),
                "--batch-mode",
                "--quiet",
                "-Dmaven.repo.local=" + System.getProperty("sluice.repository"),
                "-Dmdep.outputFile=class-path.txt",
                "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath")
            .directory(folder.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(maven.getInputStream().readAllBytes(), UTF_8);
    assertThat(maven.waitFor()).as(output).isZero();
    return Files.readString(folder.resolve("class-path.txt")).strip();
  }

  private static String dependency(String artifact) {
    return artifact.replaceFirst(
        "(.*):(.*):(.*)",
        "<dependency><groupId>$1</groupId><artifactId>$2</artifactId><version>$3</version></dependency>");
  }
}
