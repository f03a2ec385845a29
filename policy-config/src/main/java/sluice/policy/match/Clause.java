package sluice.policy.match;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * One test in a policy's {@code when}: a key, such as {@code user}, and the values that it accepts.
 * Immutable.
 */
public abstract class Clause {
  static final List<MatchResult> NO_MATCH = Collections.emptyList();

  final String key;
  final List<?> values;

  /**
   * The approximate length of its text. The text itself can be too long to build just to compare
   * it.
   */
  final long length;

  /** A hash that is equal for clauses with equal text. */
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

  /**
   * Evaluates all that needs no message. Returns each way in which the clause can match, or none if
   * no message could.
   */
  abstract List<MatchResult> bind(MatchContext context);

  /** The most results that {@link #bind} can return. */
  long matchCount() {
    return 1;
  }

  /**
   * True if this clause certainly matches whenever the given {@code when} does. False may mean
   * "cannot tell".
   */
  boolean follows(When other) {
    return other.clauses.stream()
        .anyMatch(given -> given.fingerprint == fingerprint && given.toString().equals(toString()));
  }

  /** False only if no message at the context's address can match, whoever sends or takes it. */
  boolean mayMatchAt(MatchContext context) {
    return true;
  }

  /** True only if every message published to the context's address matches. */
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
