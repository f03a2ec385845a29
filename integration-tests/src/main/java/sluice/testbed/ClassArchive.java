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
import java.util.List;
import java.util.Locale;
import java.util.UUID;

/**
 * A class-data sharing archive of one broker's classes for one Java, which saves a quarter of the
 * work of a start. It is made on first use, and kept beside the distributions. It holds no class of
 * Sluice's, and the agent still sees each class as it is loaded.
 */
final class ClassArchive {
  private final BrokerKind kind;
  private final Path javaHome;
  private final List<String> libraries = new ArrayList<>();
  private final List<String> ownClasses = new ArrayList<>();

  ClassArchive(BrokerKind kind, Path javaHome) throws URISyntaxException {
    this.kind = kind;
    this.javaHome = javaHome;
    String testBed = BrokerKind.testBed();
    for (String entry : kind.classPath(null).split(File.pathSeparator, -1)) {
      if (!entry.isEmpty()) {
        (entry.equals(testBed) || new File(entry).isDirectory() ? ownClasses : libraries)
            .add(entry);
      }
    }
  }

  /** Whether that Java came with an archive of its own classes, as most have since 12. */
  static boolean isSupportedBy(Path javaHome) {
    return Files.exists(javaHome.resolve("lib/server/classes.jsa"));
  }

  /** The JVM's arguments for the archive and the class path, which must begin as the archive's. */
  List<String> arguments() throws IOException {
    List<String> classPath = new ArrayList<>(libraries);
    classPath.addAll(ownClasses);
    return Arrays.asList(
        "-XX:SharedArchiveFile=" + file(), "-cp", String.join(File.pathSeparator, classPath));
  }

  private Path file() throws IOException {
    Path folder =
        Files.createDirectories(Paths.get(System.getProperty("sluice.brokers"), "archives"));
    String name = kind + "-" + fingerprint();
    Path archive = folder.resolve(name + ".jsa");
    // The monitor keeps out other threads, and the file's lock other JVMs.
    synchronized (ClassArchive.class) {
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
    }
    return archive;
  }

  /** Changes with the Java or any library, since a JVM refuses the archive then. */
  private UUID fingerprint() {
    List<String> inputs = new ArrayList<>(libraries);
    inputs.add(javaHome.resolve("lib/modules").toString());
    StringBuilder text = new StringBuilder();
    for (String input : inputs) {
      text.append(input).append(new File(input.replace("*", "")).lastModified());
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
            String.join(File.pathSeparator, libraries));
    try (Jvm jvm = new Jvm(javaHome, arguments)) {
      if (jvm.awaitExit() != 0) {
        throw new IOException(String.join("\n", jvm.output()));
      }
    }
    return archive;
  }
}
