package sluice.agent.cli.view;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import sluice.agent.telemetry.sample.Row;

/**
 * The destinations that one policy of a generated starter file matches, with their traffic counts.
 */
final class DestinationGroup {
  /** So many names with the same first segment become one pattern. */
  private static final int SMALLEST_GROUP = 4;

  /** A longer name is matched by its start, so that its escaped form fits in a pattern. */
  private static final int LONGEST_NAME = 80;

  private static final String PLAIN = "\\w[\\w.:/@-]*";

  final String name;
  final String pattern;
  final List<Row> members;

  private DestinationGroup(String name, String pattern, List<Row> members) {
    this.name = name;
    this.pattern = pattern;
    this.members = members;
  }

  /** Groups the destinations, busiest first. Temporary ones and the broker's own are left out. */
  static List<DestinationGroup> of(List<Row> destinations) {
    Map<String, List<Row>> byStart =
        destinations.stream()
            .filter(row -> !row.text("type").matches("temporary|reserved") && !row.name().isEmpty())
            .collect(
                Collectors.groupingBy(
                    row -> row.name().split("\\.", 2)[0], TreeMap::new, Collectors.toList()));
    List<DestinationGroup> groups = new ArrayList<>();
    byStart.forEach(
        (start, rows) -> {
          if (rows.stream().map(Row::name).distinct().count() >= SMALLEST_GROUP && isPlain(start)) {
            groups.add(new DestinationGroup(start, start + ".>", rows));
          } else {
            rows.stream()
                .collect(
                    Collectors.groupingBy(
                        row -> patternOf(row.name()), TreeMap::new, Collectors.toList()))
                .forEach(
                    (pattern, same) ->
                        groups.add(
                            new DestinationGroup(startOf(same.get(0).name()), pattern, same)));
          }
        });
    groups.sort(
        Comparator.comparingLong(group -> -group.sum(Row::bytes) - group.sum(Row::messages)));
    return groups;
  }

  long sum(ToLongFunction<Row> figure) {
    return members.stream().mapToLong(figure).sum();
  }

  /**
   * A pattern that matches that name, even where a policy file would read the name as a wildcard or
   * a list.
   */
  static String patternOf(String name) {
    if (isPlain(name)) {
      return name;
    }
    String start = startOf(name);
    return start
        .codePoints()
        .mapToObj(
            c -> c < 128 && Character.isLetterOrDigit(c) ? String.valueOf((char) c) : escaped(c))
        .collect(Collectors.joining("", "/", start.length() < name.length() ? "(?s:.*)/" : "/"));
  }

  private static String escaped(int c) {
    if (c > ' ' && c < 127) {
      return "\\" + (char) c;
    }
    // The reader refuses curly quotes, and would trim white space.
    return Character.isLetter(c)
        ? new String(Character.toChars(c))
        : String.format(c < 256 ? "\\x%02x" : "\\x{%x}", c);
  }

  private static boolean isPlain(String name) {
    return name.length() <= LONGEST_NAME && name.matches(PLAIN) && !name.contains("://");
  }

  private static String startOf(String name) {
    return name.substring(
        0,
        name.offsetByCodePoints(0, Math.min(LONGEST_NAME, name.codePointCount(0, name.length()))));
  }
}
