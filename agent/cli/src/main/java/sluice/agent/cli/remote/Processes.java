package sluice.agent.cli.remote;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.UserPrincipal;
import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.agent.telemetry.StatusQuery;

/** Finds and checks JVM processes on this machine, through Linux's {@code /proc}. */
public final class Processes {
  public static final Processes HERE = new Processes(Paths.get("/proc"));

  private final Path proc;

  Processes(Path proc) {
    this.proc = proc;
  }

  /**
   * The JVMs of this user that have a Sluice thread or, since Java 8 gives threads no native names,
   * Sluice's {@code -javaagent} flag.
   */
  public List<Long> withSluice() throws IOException {
    return jvms(this::hasSluice);
  }

  /** The JVMs of this user that were started by the scripts of ActiveMQ Classic or Artemis. */
  public List<Long> brokers() throws IOException {
    return jvms(
        pid ->
            words(pid)
                .anyMatch(word -> word.matches("(?s)-D(activemq[.]home|artemis[.]instance)=.*")));
  }

  /**
   * Whether its command line or {@code JAVA_TOOL_OPTIONS} has Sluice's flag. Only Linux can tell.
   */
  private boolean hasAgentFlag(long pid) {
    Stream<String> options =
        Stream.of(read(folderOf(pid).resolve("environ")).split("\0", -1))
            .filter(variable -> variable.matches("(?s)(JAVA_TOOL|JDK_JAVA|_JAVA)_OPTIONS=.*"))
            .flatMap(variable -> Stream.of(variable.split("=", 2)[1].split("\\s+", -1)));
    return Stream.concat(words(pid), options)
        .anyMatch(word -> word.matches("(?s)-javaagent:[^=]*sluice[^/=]*[.]jar(=.*)?"));
  }

  private Stream<String> words(long pid) {
    return Stream.of(read(folderOf(pid).resolve("cmdline")).split("\0", -1));
  }

  private List<Long> jvms(LongPredicate wanted) throws IOException {
    if (!isLinux()) {
      throw new IOException("JVMs are found only on Linux; give a PID");
    }
    Path self = proc.resolve("self").toRealPath();
    UserPrincipal user = Files.getOwner(self);
    try (Stream<Path> all = Files.list(proc)) {
      return all.map(Path::getFileName)
          .filter(name -> name.toString().matches("\\d+") && !name.equals(self.getFileName()))
          .map(name -> Long.valueOf(name.toString()))
          .filter(pid -> isJvmOf(user, pid) && wanted.test(pid))
          .sorted()
          .collect(Collectors.toList());
    }
  }

  /** Lists the process ids of JVMs. */
  interface JvmList {
    List<String> read() throws IOException;
  }

  /**
   * Throws unless the process is a JVM. An attach begins with SIGQUIT, or on Windows with a thread
   * in the target, and either can end a process that is not a JVM. Outside Linux, {@code listed}
   * says which processes are JVMs.
   */
  void requireJvm(long pid, JvmList listed) throws IOException {
    if (isLinux()) {
      requireJvmLibrary(pid);
    } else if (!listed.read().contains(String.valueOf(pid))) {
      throw new IOException(
          "that process is not a JVM of this user, or it runs with -XX:-UsePerfData");
    }
  }

  /** The folder in which that JVM looks for a query; in a container, the container's own. */
  File queryFolder(long pid, String itsTemporaryFolder) {
    Path own = folderOf(pid).resolve("root").resolve("tmp");
    return isLinux() && Files.isWritable(own)
        ? own.toFile()
        : StatusQuery.folder(itsTemporaryFolder);
  }

  private void requireJvmLibrary(long pid) throws IOException {
    Path maps = folderOf(pid).resolve("maps");
    if (!Files.exists(maps)) {
      throw new IOException("no such process");
    }
    try (Stream<String> mapped = Files.lines(maps, ISO_8859_1)) {
      if (mapped.noneMatch(line -> line.contains("/libjvm."))) {
        throw new IOException("that process is not a JVM");
      }
    } catch (AccessDeniedException e) {
      throw new IOException("not allowed; run this as that process's user", e);
    }
  }

  private boolean isJvmOf(UserPrincipal user, long pid) {
    try {
      requireJvmLibrary(pid);
      return Files.getOwner(folderOf(pid)).equals(user);
    } catch (IOException | UncheckedIOException goneOrForeign) {
      return false;
    }
  }

  private boolean hasSluice(long pid) {
    try (Stream<Path> threads = Files.list(folderOf(pid).resolve("task"))) {
      return threads.anyMatch(thread -> read(thread.resolve("comm")).startsWith("sluice-"))
          || hasAgentFlag(pid);
    } catch (IOException | UncheckedIOException gone) {
      return false;
    }
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), ISO_8859_1);
    } catch (IOException gone) {
      return "";
    }
  }

  private Path folderOf(long pid) {
    return proc.resolve(String.valueOf(pid));
  }

  private boolean isLinux() {
    return Files.isDirectory(proc.resolve("self"));
  }
}
