package sluice.spi.message;

import org.jspecify.annotations.Nullable;

/**
 * How a broker spells destination names: the delimiter between their segments, its two wildcards,
 * and what it makes of a dot inside an MQTT level. Policies are matched in the standard spelling,
 * which is Classic's: dots between segments, and a slash for a dot inside one. Immutable.
 */
public final class NameSyntax {
  /** What becomes of the broker's delimiter where an MQTT client uses it inside one level. */
  public enum InnerDelimiter {
    /** It becomes a slash. */
    SWAPPED,
    /** It gets a backslash. */
    ESCAPED,
    /** It stays, and so splits the level in two. */
    KEPT
  }

  public static final NameSyntax STANDARD = new NameSyntax('.', '*', '#', InnerDelimiter.SWAPPED);

  private final char delimiter;
  private final String singleWord;
  private final String anyWords;
  private final InnerDelimiter inner;

  public NameSyntax(char delimiter, char singleWord, char anyWords, InnerDelimiter inner) {
    this.delimiter = delimiter;
    this.singleWord = String.valueOf(singleWord);
    this.anyWords = String.valueOf(anyWords);
    this.inner = inner;
  }

  /** Exchanges dots and slashes. It turns an MQTT name into the standard spelling, and back. */
  public static String swapped(String name) {
    char[] chars = name.toCharArray();
    for (int i = 0; i < chars.length; i++) {
      chars[i] = chars[i] == '/' ? '.' : chars[i] == '.' ? '/' : chars[i];
    }
    return new String(chars);
  }

  /** The broker's name for the topic of an MQTT client, without any backslash that it would add. */
  public String ofMqtt(String topic) {
    return delimiter == '.' && inner != InnerDelimiter.KEPT
        ? swapped(topic)
        : topic.replace('/', delimiter);
  }

  /** One of the broker's names in the standard spelling. */
  public String standard(String name) {
    boolean hasEscapes = inner == InnerDelimiter.ESCAPED && name.indexOf('\\') >= 0;
    if (delimiter == '.' && !hasEscapes) {
      return name;
    }
    StringBuilder standard = new StringBuilder(name.length());
    boolean escaped = false;
    for (int i = 0; i < name.length(); i++) {
      char c = name.charAt(i);
      if (c == '\\' && hasEscapes && !escaped) {
        escaped = true;
      } else {
        standard.append(c == delimiter && !escaped ? '.' : c == '.' ? '/' : c);
        escaped = false;
      }
    }
    return standard.toString();
  }

  /**
   * A pattern in the broker's own syntax, in the standard one. Null if it uses none of the former.
   */
  public @Nullable String standardPattern(String pattern) {
    boolean isDelimited = delimiter != '.' && pattern.indexOf(delimiter) >= 0;
    if (!isDelimited && singleWord.equals("*") && anyWords.equals("#")) {
      return null;
    }
    String[] segments = (isDelimited ? standard(pattern) : pattern).split("\\.", -1);
    for (int i = 0; i < segments.length; i++) {
      segments[i] =
          segments[i].equals(singleWord) ? "*" : segments[i].equals(anyWords) ? "#" : segments[i];
    }
    String standard = String.join(".", segments);
    return standard.equals(pattern) ? null : standard;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (other == this) {
      return true;
    }
    if (!(other instanceof NameSyntax)) {
      return false;
    }
    NameSyntax that = (NameSyntax) other;
    return delimiter == that.delimiter
        && singleWord.equals(that.singleWord)
        && anyWords.equals(that.anyWords)
        && inner == that.inner;
  }

  @Override
  public int hashCode() {
    return delimiter;
  }
}
