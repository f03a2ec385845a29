package sluice.policy.match;

import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import sluice.spi.message.Operation;

/**
 * A clause that matches if any of its {@code when}s does: a list of types, or an included file's
 * scope.
 */
class AnyOfClause extends Clause {
  private final List<When> alternatives;

  AnyOfClause(String key, List<When> alternatives) {
    super(key, alternatives);
    this.alternatives = alternatives;
  }

  @Override
  List<MatchResult> bind(MatchContext context) {
    List<MatchResult> matches = new ArrayList<>();
    alternatives.forEach(when -> matches.addAll(when.bind(context)));
    return matches;
  }

  @Override
  long matchCount() {
    return alternatives.stream().mapToLong(When::matchCount).sum();
  }

  @Override
  boolean mayMatchAt(MatchContext context) {
    return alternatives.stream().anyMatch(when -> when.mayMatchAt(context));
  }

  @Override
  boolean namesItsDestinations() {
    return alternatives.stream().allMatch(When::namesItsDestinations);
  }

  @Override
  boolean follows(When other) {
    return super.follows(other) || alternatives.stream().anyMatch(when -> when.covers(other));
  }

  @Override
  Set<Operation> operations() {
    Set<Operation> named = EnumSet.noneOf(Operation.class);
    alternatives.forEach(when -> named.addAll(when.operations()));
    return named;
  }
}
