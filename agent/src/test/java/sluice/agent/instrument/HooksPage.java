package sluice.agent.instrument;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Reads the tables of the contributors' pages on hooks and on Broker-J. */
final class HooksPage {
  private HooksPage() {}

  /** The rows under a heading, without the table's head and without backquotes. */
  static List<List<String>> table(String heading) {
    List<List<String>> rows = new ArrayList<>();
    boolean inside = false;
    for (String line : lines()) {
      if (line.startsWith("#")) {
        inside = line.replaceFirst("#+ ", "").equals(heading);
      } else if (inside && line.startsWith("| `")) {
        String cells = line.substring(1, line.length() - 1).replace("`", "");
        rows.add(Stream.of(cells.split("\\|", -1)).map(String::strip).toList());
      }
    }
    return rows;
  }

  /** How a hook's row begins. */
  static List<String> cellsOf(Hook hook) {
    return List.of(
        hook.type.substring(hook.type.lastIndexOf('/') + 1) + "." + nameOf(hook.method),
        hook.call == null ? "" : nameOf(hook.call),
        hook.handler);
  }

  private static String nameOf(String method) {
    return method.substring(0, method.indexOf('('));
  }

  private static List<String> lines() {
    try {
      List<String> lines =
          new ArrayList<>(Files.readAllLines(Path.of("../docs/contributing/hooks.md")));
      lines.addAll(Files.readAllLines(Path.of("../docs/contributing/behaviour/qpid.md")));
      return lines;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
