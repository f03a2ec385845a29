package sluice.policy.match;

import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** One key of a {@code when}, with its values. Immutable. */
public abstract class Clause {
  static final List<Match> NO_MATCH = Collections.emptyList();

  final String key;
  final List<?> values;

  Clause(String key, List<?> values) {
    this.key = key;
    this.values = values;
  }

  /** The ways in which this matches; none if it cannot, whatever the message. */
  abstract List<Match> bind(Subject subject);

  /** True if this certainly holds whenever all of the other does. False may mean "cannot tell". */
  boolean follows(When other) {
    return other.clauses.stream().anyMatch(given -> given.toString().equals(toString()));
  }

  /** False only if no message at the subject's address can match, whoever sends or takes it. */
  boolean mayMatchAt(Subject subject) {
    return true;
  }

  /** True only if every publication to the subject's address matches. */
  boolean matchesEveryPublicationAt(Subject subject) {
    return false;
  }

  boolean namesItsDestinations() {
    return false;
  }

  /** The operations that this names. */
  Set<Operation> operations() {
    return Collections.emptySet();
  }

  static List<Match> oneKey(int literals, @Nullable Predicate<MessageView> test) {
    return Collections.singletonList(new Match(1, literals, false, test));
  }

  @Override
  public String toString() {
    return key + ": " + (values.size() == 1 ? values.get(0) : values);
  }
}
