package sluice.policy.match;

import com.google.re2j.Pattern;
import com.google.re2j.PatternSyntaxException;
import java.util.AbstractMap;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.policy.text.Glob;
import sluice.spi.message.NameSyntax;

/** A pattern for names: an exact name, a wildcard pattern or a {@code /regex/}. Immutable. */
public final class NamePattern {
  static final int NO_MATCH = -1;

  private static final int MAX_LENGTH = 1000;
  private static final int EXACT_BYTES = 48;
  private static final int REGEX_BYTES = 1000;

  /** The heap for one regex instruction, including its part of a matcher's queues. */
  private static final int INSTRUCTION_BYTES = 120;

  private static final int UNICODE_CLASS_BYTES = 12_000;

  private final String text;
  private final Predicate<String> test;
  private final int literals;
  private final boolean exact;
  private final long compiledBytes;

  /** Its other readings as a destination, in the standard syntax. */
  private final List<ClientPattern> readings;

  /** A cache of the same in the last other syntax. */
  private volatile Map.@Nullable Entry<NameSyntax, List<ClientPattern>> latestReadings;

  private NamePattern(
      String text, Predicate<String> test, int literals, boolean exact, long compiledBytes) {
    this(text, test, literals, exact, compiledBytes, Collections.emptyList());
  }

  private NamePattern(
      String text,
      Predicate<String> test,
      int literals,
      boolean exact,
      long compiledBytes,
      List<ClientPattern> readings) {
    this.readings = readings;
    this.compiledBytes = compiledBytes;
    this.text = text;
    this.test = test;
    this.literals = literals;
    this.exact = exact;
  }

  /** For users and the like: {@code *} is any text. */
  public static NamePattern ofName(String text) {
    checkLength(text);
    if (isRegex(text)) {
      return regex(text);
    }
    int literals = text.replace("*", "").length();
    if (literals == text.length()) {
      return exact(text);
    }
    Glob glob = Glob.withStars(text);
    return new NamePattern(text, glob::matches, literals, false, glob.heapBytes());
  }

  /**
   * For destinations: {@code *} stays inside a segment, a final {@code >} or {@code #} takes the
   * rest. The text is also read as a {@link ClientPattern}.
   */
  public static NamePattern ofDestination(String text) {
    checkLength(text);
    if (isRegex(text)) {
      return regex(text);
    }
    List<ClientPattern> readings = ClientPattern.readingsOf(text, NameSyntax.STANDARD);
    // Any punctuation before a final # may be the delimiter of the broker that will run the file.
    if (readings.isEmpty()
        && !(text.endsWith("#") && text.matches("[^#>]+[\\p{Punct}&&[^.*#>]]#"))) {
      return dotted(text);
    }
    NamePattern plain = isValid(text) ? dotted(text) : exact(text);
    return new NamePattern(
        text,
        plain.test,
        plain.literals,
        plain.exact,
        plain.compiledBytes + readings.stream().mapToLong(ClientPattern::heapBytes).sum(),
        readings);
  }

  /** Whether each {@code >} or {@code #} that ends a segment is the whole last one. */
  static boolean isValid(String dotted) {
    return !dotted.contains(">.")
        && !dotted.contains("#.")
        && (!(dotted.endsWith(">") || dotted.endsWith("#"))
            || isRest(dotted.substring(dotted.lastIndexOf('.') + 1)));
  }

  /** A destination's pattern in the standard syntax, with no other reading. */
  static NamePattern dotted(String text) {
    if (!isValid(text)) {
      throw new IllegalArgumentException("> and # stand alone as the last segment, as in orders.>");
    }
    List<String> segments = new ArrayList<>(Arrays.asList(text.split("\\.", -1)));
    boolean open = isRest(segments.get(segments.size() - 1));
    if (open) {
      segments.remove(segments.size() - 1);
    }

    int literals = text.replace("*", "").length() - (open ? 1 : 0);
    if (literals == text.length()) {
      return exact(text);
    }
    Glob[] globs = segments.stream().map(Glob::withStars).toArray(Glob[]::new);
    return new NamePattern(
        text,
        name -> matchesSegments(globs, open, name),
        literals,
        false,
        Arrays.stream(globs).mapToLong(Glob::heapBytes).sum());
  }

  public boolean matches(String name) {
    return exact ? text.equals(name) : test.test(name);
  }

  /** About how much of the heap it takes, without its text. */
  public long heapBytes() {
    return EXACT_BYTES + compiledBytes;
  }

  /**
   * How many characters of a matching name were matched literally. More means a more specific
   * match.
   */
  int literalsIn(String name) {
    return Math.min(literals, name.length());
  }

  /** The literals of its plain reading in that name, or {@link #NO_MATCH}. */
  int plainLiteralsIn(String name, boolean onlyIfExact) {
    return (exact || !onlyIfExact) && matches(name) ? literalsIn(name) : NO_MATCH;
  }

  /** Its readings beside the plain one, as a destination in a broker with that syntax. */
  List<ClientPattern> readingsIn(NameSyntax syntax) {
    if (syntax.equals(NameSyntax.STANDARD) || isRegex(text)) {
      return readings;
    }
    Map.Entry<NameSyntax, List<ClientPattern>> known = latestReadings;
    if (known != null && known.getKey().equals(syntax)) {
      return known.getValue();
    }
    List<ClientPattern> fresh = ClientPattern.readingsOf(text, syntax);
    if (!fresh.isEmpty()) {
      latestReadings = new AbstractMap.SimpleImmutableEntry<>(syntax, fresh);
    }
    return fresh;
  }

  /** The literal text at its start in each of its readings, to compare with real names. */
  public List<String> literalStarts() {
    return isRegex(text)
        ? Collections.emptyList()
        : Stream.concat(Stream.of(text), readings.stream().map(ClientPattern::toString))
            .map(each -> each.replaceFirst("(?s)\\.?[*>#].*", ""))
            .collect(Collectors.toList());
  }

  /** False may mean "cannot tell", as for a regular expression with alternatives at its top. */
  boolean startsWithLiteral() {
    if (!isRegex(text)) {
      // A sign that stands alone at the start may be a wildcard in the broker's own syntax.
      return !text.startsWith("*")
          && !text.matches("(?s)[\\p{Punct}&&[^_/$.-]](\\p{Punct}.*)?")
          && !isRest(text)
          && readings.stream().allMatch(ClientPattern::startsWithLiteral);
    }
    String top = text.replaceAll("\\\\.", "?").replaceAll("\\[[^\\]]*\\]", "?");
    for (String outer = ""; !outer.equals(top); top = top.replaceAll("\\([^()]*\\)", "?")) {
      outer = top;
    }
    return text.matches("(?s)/\\^?[\\p{L}\\p{N}_-][^*?{].*") && !top.contains("|");
  }

  boolean matchesAll() {
    // A name with several segments tells a user's "*", which matches it, from a destination's.
    return (isRest(text) || text.equals("*") || text.equals("/.*/") || text.equals("/.+/"))
        && matches("a.b");
  }

  /** True if this certainly matches every name that the other does. */
  boolean covers(NamePattern other) {
    if (matchesAll() || text.equals(other.text)) {
      return true;
    }
    if (!other.readings.isEmpty()) {
      return false;
    }
    if (other.exact && matches(other.text)) {
      return true;
    }
    boolean open = !exact && (text.endsWith(".>") || text.endsWith(".#"));
    return open
        && !isRegex(other.text)
        && matches(other.text)
        && !other.text.contains("*.")
        && other.text.startsWith(text.substring(0, text.length() - 1));
  }

  @Override
  public String toString() {
    return text;
  }

  private static boolean matchesSegments(Glob[] segments, boolean open, String name) {
    int from = 0;
    for (Glob segment : segments) {
      if (from > name.length()) {
        return false;
      }
      int dot = name.indexOf('.', from);
      int to = dot < 0 ? name.length() : dot;
      if (!segment.matches(name, from, to)) {
        return false;
      }
      from = to + 1;
    }
    return open || from > name.length();
  }

  private static NamePattern regex(String text) {
    String source = text.substring(1, text.length() - 1);
    RegexValidator.validate(source);
    try {
      Pattern pattern = RegexCompiler.compile(source);
      String literals =
          source
              .replaceAll("\\\\[^\\w]", "x")
              .replaceAll("\\\\\\w|\\[[^\\]]*\\]|\\{[^}]*\\}|\\(\\?\\w*:?|[.*+?()|^$]", "");
      long unicodeClasses = source.split("\\\\[pP]", -1).length - 1L;
      return new NamePattern(
          text,
          pattern::matches,
          literals.length(),
          false,
          REGEX_BYTES
              + (long) INSTRUCTION_BYTES * pattern.programSize()
              + UNICODE_CLASS_BYTES * unicodeClasses);
    } catch (PatternSyntaxException e) {
      throw new IllegalArgumentException("not an RE2 regular expression: " + e.getDescription(), e);
    }
  }

  private static NamePattern exact(String text) {
    return new NamePattern(text, text::equals, text.length(), true, 0);
  }

  private static boolean isRegex(String text) {
    return text.length() > 2 && text.startsWith("/") && text.endsWith("/");
  }

  private static boolean isRest(String segment) {
    return segment.equals(">") || segment.equals("#");
  }

  private static void checkLength(String text) {
    if (text.length() > MAX_LENGTH) {
      throw new IllegalArgumentException("a pattern has at most " + MAX_LENGTH + " characters");
    }
  }
}
