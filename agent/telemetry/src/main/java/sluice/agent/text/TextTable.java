package sluice.agent.text;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.spi.host.Printable;

/**
 * Formats a table for a terminal. Numbers are aligned to the right, and every cell stays text on
 * one line.
 */
public final class TextTable<T> {
  private static final Pattern FIGURE = Pattern.compile("-|[\\d.]+( ?[a-zA-Z%/]{1,4})?");
  private static final int WIDEST = 60;

  private final List<T> rows;

  /** The cells of each column, with its heading first. */
  private final List<List<String>> columns = new ArrayList<>();

  private TextTable(List<T> rows) {
    this.rows = rows;
  }

  /** A table with a line for each of the rows, and no columns yet. */
  public static <T> TextTable<T> of(Stream<T> rows) {
    return new TextTable<>(rows.collect(Collectors.toList()));
  }

  public TextTable<T> column(String heading, Function<T, Object> cell) {
    List<String> cells = new ArrayList<>();
    cells.add(heading);
    rows.forEach(row -> cells.add(Printable.line(cell.apply(row).toString())));
    columns.add(cells);
    return this;
  }

  /** Followed by an empty line; nothing at all if it has no rows. */
  @Override
  public String toString() {
    if (rows.isEmpty()) {
      return "";
    }
    // The last cell pushes no other aside, and may be a sentence.
    columns.subList(0, columns.size() - 1).forEach(cells -> cells.replaceAll(TextTable::shorten));
    String format = columns.stream().map(TextTable::formatOf).collect(Collectors.joining("  "));
    StringBuilder text = new StringBuilder();
    for (int line = 0; line <= rows.size(); line++) {
      int at = line;
      String padded = String.format(format, columns.stream().map(cells -> cells.get(at)).toArray());
      text.append(padded.replaceFirst("(?<! ) ++$", "")).append('\n');
    }
    return text.append('\n').toString();
  }

  private static String formatOf(List<String> cells) {
    int width = Math.min(WIDEST, cells.stream().mapToInt(String::length).reduce(1, Math::max));
    boolean figures = cells.stream().skip(1).allMatch(cell -> FIGURE.matcher(cell).matches());
    return "%" + (figures ? "" : "-") + width + "s";
  }

  private static String shorten(String cell) {
    return cell.length() > WIDEST ? cell.substring(0, WIDEST - 3) + "..." : cell;
  }
}
