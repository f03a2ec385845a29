package sluice.enforcement.support;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.MetricsRegistry;
import sluice.enforcement.metrics.TrafficVolume;
import sluice.policy.match.MatchContext;
import sluice.policy.match.NameClause;
import sluice.policy.match.NamePattern;
import sluice.policy.match.When;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.text.Spelling;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * The destinations and clients that have had traffic, among which a misspelt name is looked for.
 */
public final class NamesInUse {
  private static final int MOST_PATTERNS = 5;

  private final Set<Address> addresses = new LinkedHashSet<>();
  private final Set<String> users = new TreeSet<>();
  private final Set<String> clientIds = new TreeSet<>();

  public NamesInUse(MetricsRegistry metrics) {
    metrics.settle();
    metrics.destinations().stream()
        .map(volume -> volume.subject)
        .filter(address -> !address.isTemporary())
        .forEach(addresses::add);
    for (TrafficVolume<Client> volume : metrics.clients()) {
      if (volume.subject.user != null) {
        users.add(volume.subject.user);
      }
      if (volume.subject.clientId != null) {
        clientIds.add(volume.subject.clientId);
      }
    }
  }

  /**
   * Says which name in use is nearest to one in the {@code when} that fits none; null if none is
   * near.
   */
  public @Nullable String adviceFor(When when) {
    for (NameClause clause : when.nameClauses()) {
      String advice =
          clause.target.isDestination()
              ? aboutDestinations(clause)
              : clause.target == NameClause.Target.USER
                  ? aboutClients(clause, users)
                  : clause.target == NameClause.Target.CLIENT_ID
                      ? aboutClients(clause, clientIds)
                      : null;
      if (advice != null) {
        return advice;
      }
    }
    return null;
  }

  /** Equal for the same names. */
  List<?> key() {
    return Arrays.asList(addresses, users, clientIds);
  }

  private @Nullable String aboutDestinations(NameClause clause) {
    NameClause ofAnyKind = new NameClause(NameClause.Target.DESTINATION, clause.patterns);
    Set<String> names = new LinkedHashSet<>();
    Address otherKind = null;
    for (Address address : addresses) {
      MatchContext context =
          PolicySnapshot.OFF.matchContext(Operation.SUBSCRIBE, Client.UNKNOWN, address, "");
      if (clause.matches(context)) {
        return null;
      }
      otherKind = otherKind == null && ofAnyKind.matches(context) ? address : otherKind;
      names.add(address.name);
      Stream.of(address.consumerQueue, Address.configuredName(address.name))
          .filter(Objects::nonNull)
          .forEach(names::add);
    }
    return otherKind == null
        ? nearest(clause, names)
        : Printable.quoted(otherKind.name)
            + (clause.target == NameClause.Target.QUEUE
                ? " is a topic, not a queue"
                : " is a queue, not a topic");
  }

  private static @Nullable String aboutClients(NameClause clause, Set<String> names) {
    return clause.patterns.stream().anyMatch(pattern -> names.stream().anyMatch(pattern::matches))
        ? null
        : nearest(clause, names);
  }

  private static @Nullable String nearest(NameClause clause, Set<String> names) {
    for (NamePattern pattern :
        clause.patterns.subList(0, Math.min(clause.patterns.size(), MOST_PATTERNS))) {
      boolean isWhole =
          pattern.literalStarts().contains(pattern.toString()) && !pattern.toString().contains("+");
      for (String start : pattern.literalStarts()) {
        // A pattern with a wildcard is compared with the first segments of each name.
        Map<String, String> byStart = new LinkedHashMap<>();
        names.forEach(name -> byStart.putIfAbsent(isWhole ? name : startOf(name, start), name));
        String closest = start.isEmpty() ? null : Spelling.closest(start, byStart.keySet());
        if (closest != null) {
          return "the nearest name in use is "
              + Printable.quoted(requireNonNull(byStart.get(closest)));
        }
      }
    }
    return null;
  }

  /** The name's first segments, as many as the other text has. */
  private static String startOf(String name, String other) {
    String[] segments = name.split("\\.", -1);
    return String.join(
        ".", Arrays.copyOf(segments, Math.min(segments.length, other.split("\\.", -1).length)));
  }
}
