package sluice.policy.text;

import java.util.Collection;
import java.util.Locale;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.Printable;

/**
 * Compares words regardless of case and separators, and suggests the closest choice for a misspelt
 * one.
 */
public final class Spelling {
  private static final int LONGEST_COMPARED = 100;
  private static final int MOST_LISTED = 50;

  private Spelling() {}

  /** The form shared by {@code max-delay}, {@code max_delay}, {@code MaxDelay} and the like. */
  public static String fold(String word) {
    return word.replace("-", "").replace("_", "").replace(" ", "").toLowerCase(Locale.ROOT);
  }

  /** Advice for a word that is none of the choices: the closest one, or all of them. */
  public static String advice(String word, Collection<String> choices) {
    String closest = closest(word, choices);
    if (closest != null) {
      return "did you mean " + Printable.quoted(closest) + "?";
    }
    return choices.isEmpty()
        ? "none is defined"
        : choices.stream()
            .limit(MOST_LISTED)
            .collect(
                Collectors.joining(
                    ", ", "use one of: ", choices.size() > MOST_LISTED ? ", ..." : ""));
  }

  /** The choice that takes the fewest edits; null if none is near enough to be a slip. */
  public static @Nullable String closest(String word, Collection<String> choices) {
    String folded = fold(word);
    String closest = null;
    int fewestEdits = Math.min(3, folded.length() / 3 + 1) + 1;
    for (String choice : choices) {
      if (word.length() > LONGEST_COMPARED
          || Math.abs(choice.length() - word.length()) > fewestEdits) {
        continue;
      }
      int edits = edits(folded, fold(choice));
      if (edits < fewestEdits) {
        fewestEdits = edits;
        closest = choice;
      }
    }
    return closest;
  }

  /** Levenshtein distance. */
  private static int edits(String a, String b) {
    int[] row = IntStream.rangeClosed(0, b.length()).toArray();
    for (int i = 1; i <= a.length(); i++) {
      int diagonal = row[0];
      row[0] = i;
      for (int j = 1; j <= b.length(); j++) {
        int replace = diagonal + (a.charAt(i - 1) == b.charAt(j - 1) ? 0 : 1);
        diagonal = row[j];
        row[j] = Math.min(replace, Math.min(row[j], row[j - 1]) + 1);
      }
    }
    return row[b.length()];
  }
}
