package sluice.agent.text;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.spi.host.Printable;

/**
 * Formats a table for a terminal. Numbers are aligned to the right, and every cell stays text on
 * one line.
 */
public final class TextTable {
  private static final Pattern FIGURE = Pattern.compile("-|[\\d.]+( ?[a-zA-Z%/]{1,4})?");
  private static final int WIDEST = 60;

  private final List<List<String>> rows = new ArrayList<>();

  public TextTable(String... headings) {
    add((Object[]) headings);
  }

  public void add(Object... cells) {
    List<String> row =
        Stream.of(cells)
            .map(cell -> Printable.line(cell.toString()))
            .collect(Collectors.toCollection(ArrayList::new));
    // The last cell pushes no other aside, and may be a sentence.
    row.subList(0, row.size() - 1).replaceAll(TextTable::shorten);
    rows.add(row);
  }

  /** Followed by an empty line; nothing at all if it has only headings. */
  @Override
  public String toString() {
    if (rows.size() == 1) {
      return "";
    }
    List<StringBuilder> lines =
        rows.stream().map(row -> new StringBuilder()).collect(Collectors.toList());
    for (int column = 0; column < rows.get(0).size(); column++) {
      int at = column;
      int width =
          Math.min(
              WIDEST,
              rows.stream().mapToInt(row -> Math.max(1, row.get(at).length())).max().orElse(1));
      boolean figures =
          rows.stream().skip(1).allMatch(row -> FIGURE.matcher(row.get(at)).matches());
      for (int line = 0; line < rows.size(); line++) {
        lines
            .get(line)
            .append(
                String.format("%" + (figures ? "" : "-") + width + "s  ", rows.get(line).get(at)));
      }
    }
    return lines.stream()
        .map(line -> line.toString().replaceFirst("(?<! ) ++$", ""))
        .collect(Collectors.joining("\n", "", "\n\n"));
  }

  private static String shorten(String cell) {
    return cell.length() > WIDEST ? cell.substring(0, WIDEST - 3) + "..." : cell;
  }
}
