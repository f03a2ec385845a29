package sluice.policy.selector;

import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.spi.host.Printable;

/** Cuts a selector into tokens. */
final class Lexer {
  private static final List<String> RESERVED =
      Arrays.asList("AND", "OR", "NOT", "BETWEEN", "LIKE", "ESCAPE", "IN", "IS", "NULL");
  private static final String[] SYMBOLS = {
    "<>", "<=", ">=", "=", "<", ">", "+", "-", "*", "/", "(", ")", ","
  };
  private static final Pattern NUMBER =
      Pattern.compile(
          "0[xX]\\p{XDigit}++[lL]?|(?:\\d++\\.?\\d*+|\\.\\d++)(?:[eE][+-]?\\d++)?[lLfFdD]?");
  private static final Pattern EXACT = Pattern.compile("(0[xX]\\p{XDigit}++|\\d++)[lL]?");

  private final String text;
  private int at;
  private boolean afterMinus;

  Lexer(String text) {
    this.text = text;
  }

  Token next() {
    while (at < text.length() && Character.isWhitespace(text.charAt(at))) {
      at++;
    }
    if (at == text.length()) {
      return new Token(Token.Kind.END, "", "", at);
    }
    char first = text.charAt(at);
    if (first == '\'') {
      return string();
    }
    if (Character.isJavaIdentifierStart(text.codePointAt(at))) {
      return word();
    }
    Matcher number = NUMBER.matcher(text).region(at, text.length());
    if (number.lookingAt()) {
      return take(Token.Kind.LITERAL, number.group(), number(number.group()));
    }
    if (text.startsWith("==", at) || text.startsWith("!=", at)) {
      throw error("compare with = or <>", at);
    }
    for (String symbol : SYMBOLS) {
      if (text.startsWith(symbol, at)) {
        return take(Token.Kind.SYNTAX, symbol, symbol);
      }
    }
    if (first == '&' || first == '|' || first == '!') {
      throw error("write AND, OR and NOT as words", at);
    }
    if (first == '"'
        || Character.getType(first) == Character.INITIAL_QUOTE_PUNCTUATION
        || Character.getType(first) == Character.FINAL_QUOTE_PUNCTUATION) {
      throw error("text goes in plain single quotes", at);
    }
    throw error("unexpected " + Printable.quoted(String.valueOf(first)), at);
  }

  static IllegalArgumentException error(String cause, int offset) {
    return new IllegalArgumentException(cause + " (at character " + (offset + 1) + ")");
  }

  private Token take(Token.Kind kind, String spelling, Object value) {
    Token token = new Token(kind, spelling, value, at);
    at += spelling.length();
    afterMinus = spelling.equals("-");
    return token;
  }

  private Token string() {
    int close = text.indexOf('\'', at + 1);
    while (close >= 0 && text.startsWith("''", close)) {
      close = text.indexOf('\'', close + 2);
    }
    if (close < 0) {
      throw error("the quote is never closed", at);
    }
    return take(
        Token.Kind.LITERAL,
        text.substring(at, close + 1),
        text.substring(at + 1, close).replace("''", "'"));
  }

  private Token word() {
    int end = at;
    while (end < text.length() && Character.isJavaIdentifierPart(text.codePointAt(end))) {
      end += Character.charCount(text.codePointAt(end));
    }
    String word = text.substring(at, end);
    String upper = word.toUpperCase(Locale.ROOT);
    if (upper.equals("TRUE") || upper.equals("FALSE")) {
      return take(Token.Kind.LITERAL, word, upper.equals("TRUE"));
    }
    return RESERVED.contains(upper)
        ? take(Token.Kind.SYNTAX, upper, upper)
        : take(Token.Kind.IDENTIFIER, word, word);
  }

  /** Java's literal syntax, as the specification asks: hexadecimal, octal and suffixes too. */
  private Object number(String spelling) {
    try {
      Matcher exact = EXACT.matcher(spelling);
      if (!exact.matches()) {
        boolean single = spelling.endsWith("f") || spelling.endsWith("F");
        return single ? (Object) Float.valueOf(spelling) : (Object) Double.valueOf(spelling);
      }
      // The lowest long has no positive twin; negating it gives it back.
      return afterMinus && exact.group(1).equals("9223372036854775808")
          ? Long.valueOf(Long.MIN_VALUE)
          : Long.decode(exact.group(1));
    } catch (NumberFormatException e) {
      throw error(Printable.quoted(spelling) + " is not a number in range", at);
    }
  }
}
