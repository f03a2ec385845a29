package sluice.agent.cli.view;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import java.util.stream.Collectors;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.text.PolicyText;

/**
 * The destinations that one policy of a generated starter file matches, with their traffic counts.
 */
final class DestinationGroup {
  /** So many names with the same first segment become one pattern. */
  private static final int SMALLEST_GROUP = 4;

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
          if (rows.stream().map(Row::name).distinct().count() >= SMALLEST_GROUP
              && PolicyText.isPlain(start)) {
            groups.add(new DestinationGroup(start, start + ".>", rows));
          } else {
            rows.stream()
                .collect(
                    Collectors.groupingBy(
                        row -> PolicyText.patternOf(row.name()), TreeMap::new, Collectors.toList()))
                .forEach(
                    (pattern, same) ->
                        groups.add(
                            new DestinationGroup(
                                PolicyText.startOf(same.get(0).name()), pattern, same)));
          }
        });
    groups.sort(
        Comparator.comparingLong(group -> -group.sum(Row::bytes) - group.sum(Row::messages)));
    return groups;
  }

  long sum(ToLongFunction<Row> figure) {
    return members.stream().mapToLong(figure).sum();
  }
}
