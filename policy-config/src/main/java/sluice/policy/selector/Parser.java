package sluice.policy.selector;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import sluice.policy.text.Glob;
import sluice.spi.host.Printable;

/**
 * A recursive-descent parser for JMS selectors. It also reports the type errors that can be found
 * without a message.
 */
final class Parser {
  private static final int MAX_DEPTH = 100;
  private static final int MAX_LIKE_LENGTH = 1000;
  private static final int TOKEN_BYTES = 48;

  private enum Type {
    CONDITION("a condition"),
    NUMBER("a number"),
    TEXT("text"),
    FIELD("a header or property");

    final String description;

    Type(String description) {
      this.description = description;
    }
  }

  private static final class Term {
    final Type type;
    final Expression expression;

    Term(Type type, Expression expression) {
      this.type = type;
      this.expression = expression;
    }
  }

  private final Lexer lexer;
  private Token token;
  private int depth;
  private long heapBytes;

  Parser(Lexer lexer) {
    this.lexer = lexer;
    this.token = lexer.next();
  }

  Expression selector() {
    Term whole = or();
    if (token.kind != Token.Kind.END) {
      throw unexpected("AND, OR or the end");
    }
    return as(Type.CONDITION, whole);
  }

  /** About how much of the heap the expressions so far take. */
  long heapBytes() {
    return heapBytes;
  }

  private Term or() {
    return junction("OR", true, this::and);
  }

  private Term and() {
    return junction("AND", false, this::not);
  }

  private Term junction(String word, boolean decidedBy, Supplier<Term> operand) {
    Term first = operand.get();
    if (!token.is(word)) {
      return first;
    }
    List<Expression> operands = new ArrayList<>();
    operands.add(as(Type.CONDITION, first));
    while (accept(word)) {
      operands.add(as(Type.CONDITION, operand.get()));
    }
    return new Term(Type.CONDITION, Operators.junction(operands, decidedBy));
  }

  private Term not() {
    return accept("NOT")
        ? new Term(Type.CONDITION, Operators.not(as(Type.CONDITION, nested(this::not))))
        : predicate();
  }

  private Term predicate() {
    Term left = sum();
    for (Comparison comparison : Comparison.values()) {
      if (accept(comparison.symbol)) {
        return new Term(Type.CONDITION, compare(left, comparison, sum()));
      }
    }
    if (accept("IS")) {
      boolean wantsNull = !accept("NOT");
      expect("NULL");
      Expression field = as(Type.FIELD, left);
      return new Term(Type.CONDITION, message -> (field.valueIn(message) == null) == wantsNull);
    }
    boolean negated = accept("NOT");
    if (accept("BETWEEN")) {
      return new Term(Type.CONDITION, between(left, negated));
    }
    if (token.is("IN") || token.is("LIKE")) {
      Expression field = as(Type.FIELD, left);
      Expression test =
          Operators.onText(field, advance().is("IN") ? members()::contains : like()::matches);
      return new Term(Type.CONDITION, negated ? Operators.not(test) : test);
    }
    if (negated) {
      throw unexpected("BETWEEN, IN or LIKE");
    }
    return left;
  }

  private Expression compare(Term left, Comparison comparison, Term right) {
    if (comparison.orders()) {
      return comparison.of(as(Type.NUMBER, left), as(Type.NUMBER, right));
    }
    return comparison.of(
        left.expression, left.type == Type.FIELD ? right.expression : as(left.type, right));
  }

  private Expression between(Term value, boolean negated) {
    Term low = sum();
    expect("AND");
    Term high = sum();
    return Operators.junction(
        Arrays.asList(
            compare(value, negated ? Comparison.LESS : Comparison.AT_LEAST, low),
            compare(value, negated ? Comparison.GREATER : Comparison.AT_MOST, high)),
        negated);
  }

  private Set<String> members() {
    Set<String> members = new HashSet<>();
    expect("(");
    do {
      members.add(text());
    } while (accept(","));
    expect(")");
    return members;
  }

  private Glob like() {
    int offset = token.offset;
    int[] written = text().codePoints().toArray();
    if (written.length > MAX_LIKE_LENGTH) {
      throw Lexer.error("a pattern has at most " + MAX_LIKE_LENGTH + " characters", offset);
    }
    int escape = -1;
    if (accept("ESCAPE")) {
      int[] given = text().codePoints().toArray();
      if (given.length != 1) {
        throw Lexer.error("ESCAPE takes one character", offset);
      }
      escape = given[0];
    }
    IntStream.Builder pattern = IntStream.builder();
    boolean escaped = false;
    for (int c : written) {
      if (escaped) {
        pattern.add(c);
      } else if (c != escape) {
        pattern.add(c == '%' ? Glob.ANY_RUN : c == '_' ? Glob.ANY_ONE : c);
      }
      escaped = !escaped && c == escape;
    }
    if (escaped) {
      throw Lexer.error("the pattern ends with its escape character", offset);
    }
    Glob glob = new Glob(pattern.build().toArray());
    heapBytes += glob.heapBytes();
    return glob;
  }

  private Term sum() {
    return arithmetic("+", "-", this::product);
  }

  private Term product() {
    return arithmetic("*", "/", this::signed);
  }

  private Term arithmetic(String one, String other, Supplier<Term> operand) {
    Term first = operand.get();
    if (!token.is(one) && !token.is(other)) {
      return first;
    }
    List<Expression> operands = new ArrayList<>();
    StringBuilder operators = new StringBuilder();
    operands.add(as(Type.NUMBER, first));
    while (token.is(one) || token.is(other)) {
      operators.append(advance().text);
      operands.add(as(Type.NUMBER, operand.get()));
    }
    return new Term(Type.NUMBER, Operators.arithmetic(operands, operators.toString()));
  }

  private Term signed() {
    if (!token.is("-") && !token.is("+")) {
      return primary();
    }
    Integer sign = advance().is("-") ? -1 : 1;
    return new Term(
        Type.NUMBER,
        Operators.arithmetic(
            Arrays.asList(message -> sign, as(Type.NUMBER, nested(this::signed))), "*"));
  }

  private Term primary() {
    if (accept("(")) {
      Term inner = nested(this::or);
      expect(")");
      return inner;
    }
    if (token.kind == Token.Kind.IDENTIFIER) {
      String name = advance().text;
      return new Term(Type.FIELD, message -> message.field(name));
    }
    if (token.kind != Token.Kind.LITERAL) {
      throw unexpected(token.is("NULL") ? "a value (test with IS NULL)" : "a value");
    }
    Object value = advance().value;
    Type type =
        value instanceof String
            ? Type.TEXT
            : value instanceof Boolean ? Type.CONDITION : Type.NUMBER;
    return new Term(type, message -> value);
  }

  private Term nested(Supplier<Term> rule) {
    if (++depth > MAX_DEPTH) {
      throw Lexer.error("it nests more than " + MAX_DEPTH + " levels deep", token.offset);
    }
    Term term = rule.get();
    depth--;
    return term;
  }

  /** A field's type shows only at run time, so it may stand anywhere. */
  private Expression as(Type wanted, Term term) {
    if (term.type != wanted && term.type != Type.FIELD) {
      throw Lexer.error(
          "expected " + wanted.description + " but found " + term.type.description,
          Math.max(0, token.offset - 1));
    }
    return term.expression;
  }

  private String text() {
    if (token.kind != Token.Kind.LITERAL || !(token.value instanceof String)) {
      throw unexpected("text in single quotes");
    }
    return (String) advance().value;
  }

  private Token advance() {
    Token taken = token;
    heapBytes += TOKEN_BYTES + 2L * taken.text.length();
    token = lexer.next();
    return taken;
  }

  private boolean accept(String syntax) {
    boolean found = token.is(syntax);
    if (found) {
      advance();
    }
    return found;
  }

  private void expect(String syntax) {
    if (!accept(syntax)) {
      throw unexpected(syntax);
    }
  }

  private IllegalArgumentException unexpected(String wanted) {
    String found = token.kind == Token.Kind.END ? "the end" : Printable.quoted(token.text);
    return Lexer.error("expected " + wanted + " but found " + found, token.offset);
  }
}
