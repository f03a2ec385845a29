package sluice.policy.selector;

/** One word, literal or symbol of a selector. */
final class Token {
  enum Kind {
    IDENTIFIER,
    LITERAL,
    /** A reserved word, in upper case, or a symbol. */
    SYNTAX,
    END
  }

  final Kind kind;
  final String text;
  final Object value;
  final int offset;

  Token(Kind kind, String text, Object value, int offset) {
    this.kind = kind;
    this.text = text;
    this.value = value;
    this.offset = offset;
  }

  boolean is(String syntax) {
    return kind == Kind.SYNTAX && text.equals(syntax);
  }
}
