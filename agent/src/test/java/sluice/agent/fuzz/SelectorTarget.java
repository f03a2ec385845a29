package sluice.agent.fuzz;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.List;
import sluice.policy.selector.Selector;
import sluice.spi.message.Fields;

/** Parses a selector, and tries it on fields of every type. What follows a NUL is their text. */
public final class SelectorTarget {
  private static final int KINDS = 12;

  private SelectorTarget() {}

  public static void fuzzerTestOneInput(byte[] input) {
    accepts(input);
  }

  static boolean accepts(byte[] input) {
    String[] parts = new String(input, UTF_8).split("\0", 2);
    Selector selector;
    try {
      selector = Selector.parse(parts[0]);
    } catch (IllegalArgumentException refusal) {
      if (!String.valueOf(refusal.getMessage()).matches("(?s).+ \\(at character \\d+\\)")) {
        throw new AssertionError("a refusal has a cause and a place", refusal);
      }
      return false;
    }
    List<Object> values =
        Arrays.asList(
            null,
            parts[parts.length - 1],
            "",
            "\uD83D",
            true,
            (byte) 0,
            (short) -1,
            3,
            Long.MIN_VALUE,
            0.5f,
            Double.NaN,
            Double.NEGATIVE_INFINITY);
    Selector opposite = opposite(parts[0]);
    for (int shift = 0; shift < KINDS; shift++) {
      int by = shift;
      Fields message = name -> values.get((name.charAt(0) + by) % KINDS);
      if (selector.selects(message) && opposite.selects(message)) {
        throw new AssertionError("a selector and its negation both hold");
      }
    }
    return true;
  }

  private static Selector opposite(String text) {
    try {
      return Selector.parse("NOT (" + text + ")");
    } catch (IllegalArgumentException refusal) {
      if (!refusal.getMessage().contains("levels deep")) {
        throw new AssertionError("a selector cannot be negated", refusal);
      }
      return Selector.parse("FALSE");
    }
  }
}
