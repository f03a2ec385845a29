package sluice.enforcement;

import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;
import sluice.policy.match.Subject;
import sluice.policy.model.Policy;
import sluice.policy.model.Snapshot;
import sluice.policy.resolve.Decision;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.Spread;
import sluice.policy.resolve.Verdict;

/** What one regime holds for the messages of one address in one line. Not thread-safe. */
final class Outlook {
  final Address address;

  /** Whether arrivals matter: now, or once a condition holds. */
  final boolean tracks;

  final boolean mayDrop;
  final boolean isUniform;

  /** How long after its arrival a message could first be dropped. */
  final long earliestDropNanos;

  final long shortestDelayNanos;
  final boolean replaces;
  final boolean limitsBacklog;
  final Spread spread;
  private final Decision decision;

  /** Takes no client if the line may belong to one that is not known yet. */
  Outlook(Regime regime, @Nullable Client owner, Address address) {
    Client client = owner == null ? Client.UNKNOWN : owner;
    Snapshot snapshot = regime.snapshot;
    Subject subject = snapshot.subject(Operation.SUBSCRIBE, client, address, regime.node);
    List<Policy> rules =
        !snapshot.drops
            ? Collections.emptyList()
            : snapshot.policies.stream()
                .filter(
                    policy ->
                        policy.drops()
                            && policy.isForSubscribers()
                            && policy.when.mayMatchAt(subject))
                .collect(Collectors.toList());
    this.address = address;
    decision = new Decision(snapshot, regime.node, Operation.SUBSCRIBE, client, address);
    tracks = !rules.isEmpty() || snapshot.measuresDemand;
    // A rule that picks consumers could be the one that exempts it.
    boolean undecided =
        owner == null
            && snapshot.policies.stream()
                .anyMatch(
                    policy ->
                        DropRules.areSetBy(policy)
                            && policy.isForSubscribers()
                            && policy.when.picksClients()
                            && policy.when.mayMatchAt(subject));
    mayDrop = !rules.isEmpty() && !undecided && decision.mayDrop();
    isUniform = decision.dropsAlike();
    replaces = rules.stream().anyMatch(rule -> rule.replace != null);
    limitsBacklog = rules.stream().anyMatch(rule -> rule.maxBacklog != null);
    spread = decision.spread();
    shortestDelayNanos =
        rules.stream()
            .mapToLong(rule -> rule.maxDelayNanos == null ? 0 : rule.maxDelayNanos)
            .filter(nanos -> nanos > 0)
            .min()
            .orElse(Long.MAX_VALUE);
    earliestDropNanos = replaces || limitsBacklog ? 0 : shortestDelayNanos;
  }

  Verdict verdictOn(MessageView message) {
    return decision.verdict(message);
  }
}
