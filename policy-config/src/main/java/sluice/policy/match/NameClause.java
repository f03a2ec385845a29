package sluice.policy.match;

import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.NameSyntax;

/**
 * A clause of a {@code when} that matches a name, such as a destination or a user, against
 * patterns.
 */
public final class NameClause extends Clause {
  /** Which of a client's or an address's names the patterns are tried on. */
  public enum Target {
    DESTINATION("destination"),
    QUEUE("queue"),
    TOPIC("topic"),
    USER("user"),
    GROUP("group"),
    CLIENT_ID("client-id"),
    SESSION("session"),
    BRIDGE("bridge"),
    NODE("node");

    public final String key;

    Target(String key) {
      this.key = key;
    }

    public boolean isDestination() {
      return this == DESTINATION || this == QUEUE || this == TOPIC;
    }
  }

  /** Past this many pairs of patterns, {@link #covers} cannot tell. */
  private static final long MOST_PAIRS = 1_000_000;

  public final Target target;
  public final List<NamePattern> patterns;

  public NameClause(Target target, List<NamePattern> patterns) {
    super(target.key, patterns);
    this.target = target;
    this.patterns = patterns;
  }

  @Override
  List<MatchResult> bind(MatchContext context) {
    int mostLiterals = NamePattern.NO_MATCH;
    boolean matchedAll = false;
    List<DestinationName> destinations =
        target.isDestination() ? DestinationName.of(context.address) : Collections.emptyList();
    List<@Nullable String> names = namesOf(context);
    for (NamePattern pattern : patterns) {
      int literals =
          target.isDestination()
              ? literalsIn(destinations, pattern, context.address.syntax)
              : literalsIn(names, pattern);
      if (literals != NamePattern.NO_MATCH && pattern.matchesAll()) {
        matchedAll = true;
      } else {
        mostLiterals = Math.max(mostLiterals, literals);
      }
    }

    if (mostLiterals >= 0) {
      return oneKey(mostLiterals, null);
    }
    return matchedAll ? Collections.singletonList(MatchResult.EVERYTHING) : NO_MATCH;
  }

  public boolean matches(MatchContext context) {
    return !bind(context).isEmpty();
  }

  @Override
  boolean follows(When other) {
    return other.clauses.stream()
        .anyMatch(given -> given instanceof NameClause && covers((NameClause) given));
  }

  @Override
  boolean mayMatchAt(MatchContext context) {
    return !target.isDestination() || !bind(context).isEmpty();
  }

  @Override
  boolean matchesEveryPublicationAt(MatchContext context) {
    return target.isDestination() && mayMatchAt(context);
  }

  @Override
  boolean namesItsDestinations() {
    return target.isDestination() && patterns.stream().allMatch(NamePattern::startsWithLiteral);
  }

  private boolean covers(NameClause given) {
    boolean comparable =
        given.target == target || (target == Target.DESTINATION && given.target.isDestination());
    return comparable
        && (long) patterns.size() * given.patterns.size() <= MOST_PAIRS
        && given.patterns.stream()
            .allMatch(theirs -> patterns.stream().anyMatch(ours -> ours.covers(theirs)));
  }

  private static int literalsIn(List<@Nullable String> names, NamePattern pattern) {
    int most = NamePattern.NO_MATCH;
    for (String name : names) {
      most = name == null ? most : Math.max(most, pattern.plainLiteralsIn(name, false));
    }
    return most;
  }

  private int literalsIn(List<DestinationName> names, NamePattern pattern, NameSyntax syntax) {
    Address.Kind kind =
        target == Target.QUEUE
            ? Address.Kind.QUEUE
            : target == Target.TOPIC ? Address.Kind.TOPIC : Address.Kind.EITHER;
    List<ClientPattern> readings = pattern.readingsIn(syntax);
    int most = NamePattern.NO_MATCH;
    for (DestinationName name : names) {
      if (name.canBe(kind)) {
        most = Math.max(most, pattern.plainLiteralsIn(name.text, name.isReserved));
      }
      for (ClientPattern reading : readings) {
        // What address::queue names is a queue, also where the address is a topic.
        if (name.canBe(kind) || (kind == Address.Kind.QUEUE && reading.namesAQueueOfAnAddress())) {
          most = Math.max(most, reading.literalsIn(name));
        }
      }
    }
    return most;
  }

  /** The names for a target that is no destination. */
  private List<@Nullable String> namesOf(MatchContext context) {
    Client client = context.client;
    switch (target) {
      case DESTINATION:
      case QUEUE:
      case TOPIC:
        return Collections.emptyList();
      case USER:
        return Collections.singletonList(client.user);
      case GROUP:
        return context.groups;
      case CLIENT_ID:
        return Collections.singletonList(client.clientId);
      case SESSION:
        return Collections.singletonList(client.session);
      case BRIDGE:
        return Collections.singletonList(client.bridge);
      case NODE:
        return Collections.singletonList(context.node);
    }
    throw new AssertionError(target);
  }
}
