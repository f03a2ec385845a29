package sluice.policy.match;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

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

  private final Target target;
  private final List<NamePattern> patterns;

  public NameClause(Target target, List<NamePattern> patterns) {
    super(target.key, patterns);
    this.target = target;
    this.patterns = patterns;
  }

  @Override
  List<MatchResult> bind(MatchContext context) {
    boolean onlyExact = target.isDestination() && context.address.reserved;
    int mostLiterals = -1;
    boolean matchedAll = false;
    for (String name : withConfiguredNames(namesOf(context))) {
      for (NamePattern pattern : patterns) {
        if (name == null || (onlyExact && !pattern.isExact()) || !pattern.matches(name)) {
          continue;
        }
        if (pattern.matchesAll()) {
          matchedAll = true;
        } else {
          mostLiterals = Math.max(mostLiterals, pattern.literalsIn(name));
        }
      }
    }
    if (mostLiterals >= 0) {
      return oneKey(mostLiterals, null);
    }
    return matchedAll ? Collections.singletonList(MatchResult.EVERYTHING) : NO_MATCH;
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

  private static @Nullable String nameUnless(
      Address.@Nullable Kind kind, @Nullable Address address) {
    return address == null || address.kind == kind ? null : address.name;
  }

  /** Adds the names that the destinations have in an application server's configuration. */
  private List<@Nullable String> withConfiguredNames(List<@Nullable String> names) {
    List<@Nullable String> all = names;
    for (String name : names) {
      String configured =
          name == null || !target.isDestination() ? null : Address.configuredName(name);
      if (configured != null) {
        all = new ArrayList<>(all);
        all.add(configured);
      }
    }
    return all;
  }

  private List<@Nullable String> namesOf(MatchContext context) {
    Address address = context.address;
    Client client = context.client;
    switch (target) {
      case DESTINATION:
        return Arrays.asList(address.name, address.consumerQueue, nameUnless(null, address.origin));
      case QUEUE:
        return Arrays.asList(
            nameUnless(Address.Kind.TOPIC, address),
            address.consumerQueue,
            nameUnless(Address.Kind.TOPIC, address.origin));
      case TOPIC:
        return Arrays.asList(
            nameUnless(Address.Kind.QUEUE, address),
            nameUnless(Address.Kind.QUEUE, address.origin));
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
