package sluice.policy.selector;

/**
 * The six comparison operators of a JMS selector. Values of different types compare as false, and
 * NULL as unknown.
 */
enum Comparison {
  EQUAL("=", false, true, false),
  UNEQUAL("<>", true, false, true),
  LESS("<", true, false, false),
  AT_MOST("<=", true, true, false),
  GREATER(">", false, false, true),
  AT_LEAST(">=", false, true, true);

  final String symbol;
  private final boolean ifLess;
  private final boolean ifEqual;
  private final boolean ifGreater;

  Comparison(String symbol, boolean ifLess, boolean ifEqual, boolean ifGreater) {
    this.symbol = symbol;
    this.ifLess = ifLess;
    this.ifEqual = ifEqual;
    this.ifGreater = ifGreater;
  }

  /** Whether it compares by order, which only numbers have. */
  boolean orders() {
    return ifLess != ifGreater;
  }

  Expression of(Expression left, Expression right) {
    return message -> {
      Object a = left.valueIn(message);
      Object b = right.valueIn(message);
      return a == null || b == null ? null : (Object) holds(a, b);
    };
  }

  private boolean holds(Object a, Object b) {
    if (a instanceof Number && b instanceof Number) {
      return holds((Number) a, (Number) b);
    }
    return !orders() && a.getClass() == b.getClass() && a.equals(b) == ifEqual;
  }

  private boolean holds(Number a, Number b) {
    if (Operators.isExact(a) && Operators.isExact(b)) {
      long x = a.longValue();
      long y = b.longValue();
      return x == y ? ifEqual : x < y ? ifLess : ifGreater;
    }
    double x = a.doubleValue();
    double y = b.doubleValue();
    return x == y ? ifEqual : x < y ? ifLess : x > y ? ifGreater : this == UNEQUAL;
  }
}
