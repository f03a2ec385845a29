package sluice.testbed.server;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.testbed.Broker;

/** The settings and the folder of one server, and the edits that make its configuration. */
final class Instance {
  private static final List<String> QUEUES =
      Collections.unmodifiableList(Arrays.asList("jobs", "reports", "alerts", "results"));

  final ServerKind kind;
  final Path folder;
  final int httpPort;
  final List<String> jvmFlags = new ArrayList<>();
  int transactionSeconds = 30;

  /** The port of a broker in another process; 0 for the server's embedded broker. */
  int brokerPort;

  Instance(ServerKind kind, Path folder) throws IOException {
    this.kind = kind;
    this.folder = folder;
    httpPort = Broker.freePort();
  }

  /** The text once for each queue, with its name in place of {@code $}. */
  static String forEachQueue(String text) {
    return QUEUES.stream().map(queue -> text.replace("$", queue)).collect(Collectors.joining());
  }

  /** Copies a folder of the distribution. */
  void copy(String from, String to) throws IOException {
    Path source = kind.home().resolve(from);
    try (Stream<Path> files = Files.walk(source)) {
      for (Path file : files.collect(Collectors.toList())) {
        Path target = folder.resolve(to).resolve(source.relativize(file));
        Files.createDirectories(Files.isDirectory(file) ? target : target.getParent());
        if (!Files.isDirectory(file)) {
          Files.copy(file, target);
        }
      }
    }
  }

  void append(String file, String text) throws IOException {
    Path path = folder.resolve(file);
    Files.createDirectories(path.getParent());
    Files.write(path, text.getBytes(UTF_8), StandardOpenOption.CREATE, StandardOpenOption.APPEND);
  }

  /** Replaces each match, of which there must be one. {@code $0} stands for the match. */
  void replace(String file, String regex, String replacement) throws IOException {
    replace(file, regex, match -> replacement.replace("$0", match));
  }

  /** Gives each match of a port's number a free port of its own. */
  void freePorts(String file, String regex) throws IOException {
    replace(file, regex, match -> String.valueOf(freePort()));
  }

  private void replace(String file, String regex, Function<String, String> replacement)
      throws IOException {
    Path path = folder.resolve(file);
    Matcher match = Pattern.compile(regex).matcher(new String(Files.readAllBytes(path), UTF_8));
    StringBuffer edited = new StringBuffer();
    boolean isFound = false;
    while (match.find()) {
      isFound = true;
      match.appendReplacement(edited, Matcher.quoteReplacement(replacement.apply(match.group())));
    }
    if (!isFound) {
      throw new IllegalStateException(file + " has no " + regex);
    }
    Files.write(path, match.appendTail(edited).toString().getBytes(UTF_8));
  }

  static int freePort() {
    try {
      return Broker.freePort();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
