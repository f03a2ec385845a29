package sluice.testkit;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;

/**
 * The jars of one release of Classic or Artemis, with their dependencies. One project cannot depend
 * on many versions, so a second Maven run resolves them. The system properties {@code sluice.maven}
 * and {@code sluice.repository} name Maven's home and its local repository.
 */
public final class ReleaseJars {
  private static final String CLASS_PATH = "class-path.txt";
  private static final Path FOLDER =
      Paths.get(System.getProperty("sluice.brokers", "target"), "releases").toAbsolutePath();

  private final boolean isArtemis;
  private final String version;
  private final List<String> modules;

  /**
   * Names a release.
   *
   * @param broker {@code Classic} or {@code Artemis}
   * @param modules the names of its artifacts, less {@code activemq-} or {@code artemis-}
   */
  public ReleaseJars(String broker, String version, List<String> modules) {
    this.isArtemis = broker.equals("Artemis");
    this.version = version;
    this.modules = modules;
  }

  /** Resolves several releases in one run of Maven, which is faster than one for each. */
  public static void resolve(List<ReleaseJars> releases) throws IOException, InterruptedException {
    StringBuilder modules = new StringBuilder();
    for (ReleaseJars release : releases) {
      if (!release.isResolved()) {
        Path pom = Files.createDirectories(release.folder()).resolve("pom.xml");
        writePom(
            pom, release.name(), "<dependencies>" + release.dependencies() + "</dependencies>");
        modules.append("<module>").append(release.name()).append("</module>");
      }
    }
    if (modules.length() > 0) {
      Path all = Files.createTempFile(FOLDER, "pom", ".xml");
      writePom(all, "all", "<modules>" + modules + "</modules>");
      writeClassPaths(all);
    }
  }

  /** Resolves the release first, unless an earlier run has. */
  public String classPath() throws IOException, InterruptedException {
    resolve(Collections.singletonList(this));
    return read(folder().resolve(CLASS_PATH));
  }

  public List<Path> jars() throws IOException, InterruptedException {
    return entriesOf(classPath());
  }

  private boolean isResolved() throws IOException {
    Path file = folder().resolve(CLASS_PATH);
    return Files.exists(file) && entriesOf(read(file)).stream().allMatch(Files::isRegularFile);
  }

  private String name() {
    return version + "-" + String.join("-", modules);
  }

  private Path folder() {
    return FOLDER.resolve(name());
  }

  private String dependencies() {
    // Artemis has had a group of its own since 2.50.
    String group =
        isArtemis && version.compareTo("2.50") >= 0 ? "org.apache.artemis" : "org.apache.activemq";
    String prefix = isArtemis ? "artemis-" : "activemq-";
    return dependency("org.slf4j", "slf4j-api", "2.0.17")
        + dependency("org.slf4j", "slf4j-simple", "2.0.17")
        + modules.stream()
            .map(module -> dependency(group, prefix + module, version))
            .collect(joining());
  }

  private static String dependency(String group, String name, String version) {
    return "<dependency>" + coordinates(group, name, version) + "</dependency>";
  }

  private static String coordinates(String group, String name, String version) {
    return String.format(
        "<groupId>%s</groupId><artifactId>%s</artifactId><version>%s</version>",
        group, name, version);
  }

  private static void writePom(Path file, String name, String content) throws IOException {
    String pom =
        "<project><modelVersion>4.0.0</modelVersion>"
            + coordinates("sluice.releases", name, "1")
            + "<packaging>pom</packaging>"
            + content
            + "</project>";
    Files.write(file, pom.getBytes(UTF_8));
  }

  private static void writeClassPaths(Path pom) throws IOException, InterruptedException {
    Path log = pom.resolveSibling(pom.getFileName() + ".log");
    Process maven =
        new ProcessBuilder(
                Paths.get(System.getProperty("sluice.maven"), "bin", "mvn").toString(),
                "--batch-mode",
                "--quiet",
                "--file=" + pom,
                "-Dmaven.repo.local=" + System.getProperty("sluice.repository"),
                "-Dmdep.outputFile=" + CLASS_PATH,
                "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:build-classpath")
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start();
    if (maven.waitFor() != 0) {
      throw new IOException("Maven could not resolve a release:\n" + read(log));
    }
  }

  private static List<Path> entriesOf(String classPath) {
    return Arrays.stream(classPath.split(File.pathSeparator, -1)).map(Paths::get).collect(toList());
  }

  private static String read(Path file) throws IOException {
    return new String(Files.readAllBytes(file), UTF_8).trim();
  }
}
