package sluice.policy.selector;

import sluice.spi.message.Fields;

/** A JMS message selector (Jakarta Messaging 3.1, section 3.8.1). Immutable. */
public final class Selector {
  private final String text;
  private final Expression condition;
  private final long heapBytes;

  private Selector(String text, Expression condition, long heapBytes) {
    this.heapBytes = heapBytes;
    this.text = text;
    this.condition = condition;
  }

  /**
   * Compiles a selector.
   *
   * @throws IllegalArgumentException with the cause and position, if it breaks the grammar
   */
  public static Selector parse(String text) {
    Parser parser = new Parser(new Lexer(text));
    Expression condition = parser.selector();
    return new Selector(text, condition, parser.heapBytes());
  }

  /** About how much of the heap it takes, without its text. */
  public long heapBytes() {
    return heapBytes;
  }

  /** True only if the condition is true; unknown does not select. */
  public boolean selects(Fields message) {
    return Boolean.TRUE.equals(condition.valueIn(message));
  }

  @Override
  public String toString() {
    return text;
  }
}
