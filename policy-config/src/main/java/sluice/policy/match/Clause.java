package sluice.policy.match;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One key of a {@code when}, with its values. Immutable. */
public abstract class Clause {
  static final List<MatchResult> NO_MATCH = Collections.emptyList();

  final String key;
  final List<?> values;

  /** About that of its text, which can be too long to build just to compare it. */
  final long length;

  /** Equal for equal text. */
  final int fingerprint;

  Clause(String key, List<?> values) {
    this.key = key;
    this.values = values;
    long characters = key.length();
    int hash = key.hashCode();
    for (Object value : values) {
      characters +=
          2 + (value instanceof When ? ((When) value).length() : value.toString().length());
      hash =
          31 * hash
              + (value instanceof When
                  ? ((When) value).fingerprint()
                  : value.toString().hashCode());
    }
    length = characters;
    fingerprint = hash;
  }

  /** The ways in which this matches; none if it cannot, whatever the message. */
  abstract List<MatchResult> bind(MatchContext context);

  /** The most that {@link #bind} can give. */
  long ways() {
    return 1;
  }

  /** True if this certainly holds whenever all of the other does. False may mean "cannot tell". */
  boolean follows(When other) {
    return other.clauses.stream()
        .anyMatch(given -> given.fingerprint == fingerprint && given.toString().equals(toString()));
  }

  /** False only if no message at the subject's address can match, whoever sends or takes it. */
  boolean mayMatchAt(MatchContext context) {
    return true;
  }

  /** True only if every publication to the subject's address matches. */
  boolean matchesEveryPublicationAt(MatchContext context) {
    return false;
  }

  boolean namesItsDestinations() {
    return false;
  }

  /** The operations that this names. */
  Set<Operation> operations() {
    return Collections.emptySet();
  }

  static List<MatchResult> oneKey(int literals, @Nullable Predicate<MessageView> test) {
    return Collections.singletonList(new MatchResult(1, literals, false, test));
  }

  @Override
  public String toString() {
    return key + ": " + (values.size() == 1 ? values.get(0) : values);
  }
}
