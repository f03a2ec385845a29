package sluice.policy.match;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import sluice.spi.message.Operation;

/** The {@code when} of a policy or link: a list of clauses that must all match. Immutable. */
public final class When {
  public static final When ALWAYS = new When(Collections.emptyList());

  private static final List<String> CLIENT_KEYS =
      Arrays.asList("user", "group", "client-id", "session", "link", "bridge");

  private static final List<String> MESSAGE_KEYS =
      Arrays.asList("selector", "larger-than", "older-than");
  private static final int MATCH_BYTES = 128;

  final List<Clause> clauses;
  private final boolean picksClients;

  public When(List<Clause> clauses) {
    this.clauses = new ArrayList<>(clauses);
    picksClients = mentions(CLIENT_KEYS);
  }

  public When and(When other) {
    List<Clause> both = new ArrayList<>(clauses);
    both.addAll(other.clauses);
    return new When(both);
  }

  /** The same clauses, adding nothing to a policy's specificity. */
  public When asScope() {
    if (clauses.isEmpty()) {
      return this;
    }
    Clause scope =
        new AnyOfClause("scope", Collections.singletonList(this)) {
          @Override
          List<MatchResult> bind(MatchContext context) {
            List<MatchResult> matches = super.bind(context);
            matches.replaceAll(match -> new MatchResult(0, 0, match.namesOperation, match.test));
            return matches;
          }
        };
    return new When(Collections.singletonList(scope));
  }

  /**
   * Evaluates all that needs no message, and returns each way of matching. The result is empty if
   * no message could match.
   */
  public List<MatchResult> bind(MatchContext context) {
    List<MatchResult> results = Collections.singletonList(MatchResult.EVERYTHING);
    for (Clause clause : clauses) {
      List<MatchResult> next = clause.bind(context);
      if (next.isEmpty()) {
        return next;
      }
      List<MatchResult> combined = new ArrayList<>();
      for (MatchResult result : results) {
        next.forEach(match -> combined.add(result.and(match)));
      }
      results = combined;
    }
    return results;
  }

  /** About the length of its text, with the types that it names written out. */
  public long length() {
    return clauses.stream().mapToLong(clause -> clause.length).sum();
  }

  /** About the most heap that {@link #bind} and the use of its result can take. */
  public long boundBytes() {
    return MATCH_BYTES * matchCount() + length() / 4;
  }

  long matchCount() {
    return clauses.stream().mapToLong(Clause::matchCount).reduce(1, (a, b) -> a * b);
  }

  /** A hash that is equal for the same clauses, also after a reload. */
  public int textHash() {
    return 31 * fingerprint() + 1;
  }

  int fingerprint() {
    return clauses.stream().mapToInt(clause -> clause.fingerprint).sum();
  }

  /** True if this certainly matches all that the other does. False may mean "cannot tell". */
  public boolean covers(When other) {
    return clauses.stream().allMatch(clause -> clause.follows(other));
  }

  /** False only if no message at the context's address can match, whoever sends or takes it. */
  public boolean mayMatchAt(MatchContext context) {
    return clauses.stream().allMatch(clause -> clause.mayMatchAt(context));
  }

  /**
   * True only if this names {@code publish}, and every message published to the context's address
   * matches.
   */
  public boolean matchesEveryPublicationAt(MatchContext context) {
    return operations().contains(Operation.PUBLISH)
        && clauses.stream().allMatch(clause -> clause.matchesEveryPublicationAt(context));
  }

  /** Whether it looks into the message, and so can tell apart two in the same queue. */
  public boolean readsMessages() {
    return mentions(MESSAGE_KEYS);
  }

  /** The nanoseconds of each {@code older-than} in it, at any depth. */
  public SortedSet<Long> ages() {
    SortedSet<Long> ages = new TreeSet<>();
    for (Clause clause : clauses) {
      for (Object value : clause.values) {
        if (value instanceof When) {
          ages.addAll(((When) value).ages());
        } else if (value instanceof Duration) {
          ages.add(((Duration) value).toNanos());
        }
      }
    }
    return ages;
  }

  /** Whether it has one of the keys, at any depth. */
  public boolean mentions(List<String> keys) {
    return hasClause(clause -> keys.contains(clause.key), true);
  }

  /** Whether it has one of the keys outside a {@code not}. */
  public boolean requires(List<String> keys) {
    return hasClause(clause -> keys.contains(clause.key), false);
  }

  private boolean hasClause(Predicate<Clause> wanted, boolean insideNot) {
    for (Clause clause : clauses) {
      if (!insideNot && clause.key.equals("not")) {
        continue;
      }
      if (wanted.test(clause)) {
        return true;
      }
      for (Object value : clause.values) {
        if (value instanceof When && ((When) value).hasClause(wanted, insideNot)) {
          return true;
        }
      }
    }
    return false;
  }

  /** Whether it matches on the client's identity, link or bridge, at any depth. */
  public boolean picksClients() {
    return picksClients;
  }

  /** Whether it matches only destinations whose names start with literal text that it gives. */
  public boolean namesItsDestinations() {
    return clauses.stream().anyMatch(Clause::namesItsDestinations);
  }

  /** Whether it names that entry of {@code conditions}, at any depth. */
  public boolean namesCondition(String name) {
    return hasClause(
        clause -> clause.key.equals("condition") && clause.values.contains(name), true);
  }

  /** True if its own {@code not} excludes all that the rest matches. */
  public boolean excludesItself() {
    return valuesOf("not").stream().anyMatch(excluded -> ((When) excluded).covers(this));
  }

  /** The operations named outside a {@code not}. */
  public Set<Operation> operations() {
    Set<Operation> named = EnumSet.noneOf(Operation.class);
    clauses.forEach(clause -> named.addAll(clause.operations()));
    return named;
  }

  /** Whether it names no operation, or {@code subscribe} among them. */
  public boolean isForSubscribers() {
    Set<Operation> named = operations();
    return named.isEmpty() || named.contains(Operation.SUBSCRIBE);
  }

  /** Its clauses on names, outside a {@code not}, a list of types and a scope. */
  public List<NameClause> nameClauses() {
    return clauses.stream()
        .filter(NameClause.class::isInstance)
        .map(NameClause.class::cast)
        .collect(Collectors.toList());
  }

  /** Whether it has one of the keys itself, so that no message can match without that key. */
  public boolean has(List<String> keys) {
    return clauses.stream().anyMatch(clause -> keys.contains(clause.key));
  }

  public boolean isConfinedToQueues() {
    return !valuesOf("queue").isEmpty();
  }

  /** True if this matches on the named link and no other. */
  public boolean isConfinedTo(String link) {
    return valuesOf("link").equals(Collections.singletonList(link));
  }

  private List<?> valuesOf(String key) {
    List<Object> values = new ArrayList<>();
    clauses.stream().filter(c -> c.key.equals(key)).forEach(c -> values.addAll(c.values));
    return values;
  }

  /** The same text for the same clauses, in whatever order they were written. */
  @Override
  public String toString() {
    return clauses.stream()
        .map(Clause::toString)
        .sorted()
        .collect(Collectors.joining(", ", "{", "}"));
  }
}
