package sluice.perf.support;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/** A Markdown table that also reads well in a terminal. */
public final class Table {
  private final String title;
  private final List<List<String>> rows = new ArrayList<>();

  public Table(String title, String... headings) {
    this.title = title;
    row(headings);
  }

  public static double median(List<Double> values) {
    List<Double> sorted = values.stream().sorted().toList();
    return (sorted.get((sorted.size() - 1) / 2) + sorted.get(sorted.size() / 2)) / 2;
  }

  /** The median, then the lowest and highest in brackets if they differ. */
  public static String spread(List<Double> values, int decimals) {
    List<Double> sorted = values.stream().sorted().toList();
    String lowest = number(sorted.get(0), decimals);
    String highest = number(sorted.get(sorted.size() - 1), decimals);
    return lowest.equals(highest)
        ? lowest
        : number(median(sorted), decimals) + " (" + lowest + " to " + highest + ")";
  }

  public static String number(double value, int decimals) {
    return Double.isFinite(value)
        ? String.format(Locale.ROOT, "%,." + decimals + "f", value).replaceFirst("^-0$", "0")
        : "never";
  }

  public void row(String... cells) {
    rows.add(List.of(cells));
  }

  /** Without padding, as the manual has its tables. */
  public String markdown() {
    List<String> lines = new ArrayList<>();
    rows.forEach(row -> lines.add("| " + String.join(" | ", row) + " |\n"));
    lines.add(1, "|---".repeat(rows.get(0).size()) + "|\n");
    return String.join("", lines);
  }

  public void print() {
    int[] widths = new int[rows.get(0).size()];
    Arrays.setAll(
        widths, column -> rows.stream().mapToInt(row -> row.get(column).length()).max().orElse(0));
    System.out.println("\n" + title + "\n");
    for (int i = 0; i < rows.size(); i++) {
      List<String> row = rows.get(i);
      printLine(
          widths.length,
          column -> row.get(column) + " ".repeat(widths[column] - row.get(column).length()));
      if (i == 0) {
        printLine(widths.length, column -> "-".repeat(widths[column]));
      }
    }
    System.out.println();
  }

  private static void printLine(int columns, IntFunction<String> cell) {
    System.out.println(
        IntStream.range(0, columns).mapToObj(cell).collect(Collectors.joining(" | ", "| ", " |")));
  }
}
