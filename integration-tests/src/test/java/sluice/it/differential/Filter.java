package sluice.it.differential;

import org.jspecify.annotations.Nullable;

/** A selector, and what it means. */
enum Filter {
  ALL(null),
  RED("colour = 'red'"),
  BLUE("colour <> 'red'"),
  GRADED("grade > 0 OR tenant IN ('t0')");

  final @Nullable String selector;

  Filter(@Nullable String selector) {
    this.selector = selector;
  }

  boolean passes(Letter letter) {
    return switch (this) {
      case ALL -> true;
      case RED -> letter.red();
      case BLUE -> !letter.red();
      case GRADED -> letter.grade() > 0 || letter.tenant().equals("t0");
    };
  }
}
