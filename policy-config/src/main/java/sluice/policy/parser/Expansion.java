package sluice.policy.parser;

import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import sluice.spi.host.Printable;

/** A value of the policy file with its variables replaced. Their values may be secrets. */
final class Expansion {
  /** A shorter value is no secret, and could be any word or number of an error's advice. */
  private static final int SHORTEST_HIDDEN = 4;

  final String text;

  private final String written;
  private final Map<String, String> valuesByName;

  Expansion(String written, String text, Map<String, String> valuesByName) {
    this.written = written;
    this.text = text.trim();
    this.valuesByName = valuesByName;
  }

  /** Whether any of the text came from outside the file. */
  boolean hasOutsideText() {
    return !valuesByName.isEmpty();
  }

  /** The error message with each variable's name in place of its value. */
  String hideIn(String message) {
    String hidden = message.replace(Printable.quoted(text), Printable.quoted(written));
    for (Map.Entry<String, String> variable : valuesByName.entrySet()) {
      if (variable.getValue().length() >= SHORTEST_HIDDEN) {
        hidden =
            hidden.replaceAll(
                "(?<![\\w{])" + Pattern.quote(variable.getValue()) + "(?![\\w}])",
                Matcher.quoteReplacement(Variables.START + variable.getKey() + "}"));
      }
    }
    return hidden;
  }
}
