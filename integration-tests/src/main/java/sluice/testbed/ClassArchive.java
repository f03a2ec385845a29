package sluice.testbed;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static java.nio.file.StandardOpenOption.CREATE;
import static java.nio.file.StandardOpenOption.WRITE;

import java.io.File;
import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;

/**
 * A class-data sharing archive of one broker's classes for one Java, which saves a quarter of the
 * work of a start. It is made on first use, and kept beside the distributions. It holds no class of
 * Sluice's, and the agent still sees each class as it is loaded.
 */
final class ClassArchive {
  private static final Map<String, List<String>> ARGUMENTS = new HashMap<>();

  private final BrokerKind kind;
  private final Path javaHome;
  private final List<String> archived = new ArrayList<>();
  private final List<String> others = new ArrayList<>();

  private ClassArchive(BrokerKind kind, Path javaHome) throws IOException, URISyntaxException {
    this.kind = kind;
    this.javaHome = javaHome;
    String testBed = BrokerKind.testBed();
    for (String entry : kind.classPath(null).split(File.pathSeparator, -1)) {
      for (File file : expand(entry)) {
        boolean fits = file.isFile() && !entry.equals(testBed) && !hasVersionedClasses(file);
        (fits ? archived : others).add(file.toString());
      }
    }
  }

  /** Whether that Java came with an archive of its own classes, as most have since 12. */
  static boolean isSupportedBy(Path javaHome) {
    return Files.exists(javaHome.resolve("lib/server/classes.jsa"));
  }

  /** The JVM's arguments for the archive and the class path. */
  static synchronized List<String> arguments(BrokerKind kind, Path javaHome)
      throws IOException, URISyntaxException {
    String key = kind + " " + javaHome;
    List<String> arguments = ARGUMENTS.get(key);
    if (arguments == null) {
      arguments = new ClassArchive(kind, javaHome).arguments();
      ARGUMENTS.put(key, arguments);
    }
    return arguments;
  }

  /** The class path must begin with the archive's. */
  private List<String> arguments() throws IOException {
    List<String> classPath = new ArrayList<>(archived);
    classPath.addAll(others);
    return Arrays.asList(
        "-XX:SharedArchiveFile=" + file(), "-cp", String.join(File.pathSeparator, classPath));
  }

  private static File[] expand(String entry) {
    if (!entry.endsWith("*")) {
      return entry.isEmpty() ? new File[0] : new File[] {new File(entry)};
    }
    File[] jars =
        new File(entry).getParentFile().listFiles((folder, name) -> name.endsWith(".jar"));
    return jars == null ? new File[0] : jars;
  }

  /**
   * With an agent, Java 17 crashes on an archived class that a multi-release jar has only under
   * {@code META-INF/versions}.
   */
  private static boolean hasVersionedClasses(File library) throws IOException {
    try (ZipFile jar = new ZipFile(library)) {
      return jar.stream()
          .map(ZipEntry::getName)
          .anyMatch(
              name ->
                  name.startsWith("META-INF/versions/")
                      && name.endsWith(".class")
                      && !name.endsWith("/module-info.class"));
    }
  }

  private Path file() throws IOException {
    Path folder =
        Files.createDirectories(Paths.get(System.getProperty("sluice.brokers"), "archives"));
    String name = kind + "-" + fingerprint();
    Path archive = folder.resolve(name + ".jsa");
    // Other forks want the same archive.
    try (FileChannel lock = FileChannel.open(folder.resolve(name + ".lock"), CREATE, WRITE)) {
      lock.lock();
      if (!Files.exists(archive)) {
        Path classes = folder.resolve(name + ".classes");
        listClasses(classes);
        Files.move(dump(classes, folder.resolve(name + ".part")), archive, ATOMIC_MOVE);
      }
    } catch (Exception e) {
      throw new IOException("cannot make " + archive, e);
    }
    return archive;
  }

  /** Changes with the Java or any library, since a JVM refuses the archive then. */
  private UUID fingerprint() {
    List<String> inputs = new ArrayList<>(archived);
    inputs.add(javaHome.resolve("lib/modules").toString());
    StringBuilder text = new StringBuilder();
    for (String input : inputs) {
      text.append(input).append(new File(input).lastModified());
    }
    return UUID.nameUUIDFromBytes(text.toString().getBytes(UTF_8));
  }

  /** Lists what a broker loads to start, pass a message and stop. */
  private void listClasses(Path list) throws Exception {
    try (Broker broker = new Broker(kind, javaHome)) {
      broker
          .withFlag("-XX:TieredStopAtLevel=1")
          .withFlag("-XX:DumpLoadedClassList=" + list)
          .with("persistent", true)
          .withPolicy("policies: [{limit: {rate: 1000/s}}]")
          .start();
      Clients.visit(broker.url(), "first");
      Clients.visit(broker.nativeUrl(), "second");
      broker.jvm().awaitExit();
    }
    List<String> lines = new ArrayList<>(Files.readAllLines(list));
    // Only a class from a loader like the agent's has a source.
    lines.removeIf(
        line -> line.contains(" source: ") || line.toLowerCase(Locale.ROOT).contains("sluice"));
    Files.write(list, lines);
  }

  private Path dump(Path classes, Path archive) throws IOException, InterruptedException {
    List<String> arguments =
        Arrays.asList(
            "-Xshare:dump",
            "-XX:SharedClassListFile=" + classes,
            "-XX:SharedArchiveFile=" + archive,
            "-cp",
            String.join(File.pathSeparator, archived));
    try (Jvm jvm = new Jvm(javaHome, arguments)) {
      if (jvm.awaitExit() != 0) {
        throw new IOException(String.join("\n", jvm.output()));
      }
    }
    return archive;
  }
}
