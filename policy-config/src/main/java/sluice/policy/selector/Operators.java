package sluice.policy.selector;

import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** The logical and arithmetic operators of a JMS selector, with SQL's three-valued logic. */
final class Operators {
  private Operators() {}

  /** OR if {@code decidedBy} is true, AND if it is false. */
  static Expression junction(List<Expression> operands, boolean decidedBy) {
    Expression[] all = operands.toArray(new Expression[0]);
    return message -> {
      boolean unknown = false;
      for (Expression operand : all) {
        Object value = operand.valueIn(message);
        if (!(value instanceof Boolean)) {
          unknown = true;
        } else if ((Boolean) value == decidedBy) {
          return decidedBy;
        }
      }
      return unknown ? null : (Object) !decidedBy;
    };
  }

  static Expression not(Expression operand) {
    return message -> {
      Object value = operand.valueIn(message);
      return value instanceof Boolean ? (Object) !(Boolean) value : null;
    };
  }

  static Expression onText(Expression field, Predicate<String> test) {
    return message -> {
      Object value = field.valueIn(message);
      return value == null ? null : (Object) (value instanceof String && test.test((String) value));
    };
  }

  /** From left to right, with an operator between each two. A loop, so length takes no stack. */
  static Expression arithmetic(List<Expression> operands, String operators) {
    Expression[] all = operands.toArray(new Expression[0]);
    return message -> {
      Object result = all[0].valueIn(message);
      for (int i = 1; i < all.length; i++) {
        result = apply(result, operators.charAt(i - 1), all[i].valueIn(message));
      }
      return result;
    };
  }

  private static @Nullable Object apply(@Nullable Object a, char operator, @Nullable Object b) {
    if (!(a instanceof Number) || !(b instanceof Number)) {
      return null;
    }
    Number x = (Number) a;
    Number y = (Number) b;
    if (isExact(x) && isExact(y)) {
      return exact(x.longValue(), operator, y.longValue());
    }
    return approximate(x.doubleValue(), operator, y.doubleValue());
  }

  static boolean isExact(Number number) {
    return !(number instanceof Double || number instanceof Float);
  }

  private static @Nullable Long exact(long x, char operator, long y) {
    switch (operator) {
      case '+':
        return x + y;
      case '-':
        return x - y;
      case '*':
        return x * y;
      default:
        return y == 0 ? null : Long.valueOf(x / y);
    }
  }

  private static double approximate(double x, char operator, double y) {
    switch (operator) {
      case '+':
        return x + y;
      case '-':
        return x - y;
      case '*':
        return x * y;
      default:
        return x / y;
    }
  }
}
