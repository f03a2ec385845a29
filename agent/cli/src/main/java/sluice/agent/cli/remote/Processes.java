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
    if (!isLinux()) {
      throw new IOException("JVMs are found only on Linux; give a PID");
    }
    Path self = proc.resolve("self").toRealPath();
    UserPrincipal user = Files.getOwner(self);
    try (Stream<Path> all = Files.list(proc)) {
      return all.map(Path::getFileName)
          .filter(name -> name.toString().matches("\\d+") && !name.equals(self.getFileName()))
          .map(name -> Long.valueOf(name.toString()))
          .filter(pid -> hasSluice(pid, user))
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

  private boolean hasSluice(long pid, UserPrincipal user) {
    Path folder = folderOf(pid);
    try (Stream<Path> threads = Files.list(folder.resolve("task"))) {
      requireJvmLibrary(pid);
      return Files.getOwner(folder).equals(user)
          && (threads.anyMatch(thread -> read(thread.resolve("comm")).startsWith("sluice-"))
              || Stream.of(read(folder.resolve("cmdline")).split("\0", -1))
                  .anyMatch(word -> word.matches("(?s)-javaagent:[^=]*sluice[^/=]*[.]jar(=.*)?")));
    } catch (IOException | UncheckedIOException goneOrForeign) {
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
