package sluice.enforcement;

import sluice.policy.match.Client;
import java.util.stream.Collectors;
import sluice.policy.match.Address;
import sluice.policy.model.Policy;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;
import sluice.policy.model.Snapshot;
import java.util.List;
import java.util.Collections;
import sluice.policy.resolve.Decision;
import sluice.policy.resolve.DropRules;
import sluice.policy.match.Subject;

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
  private final Decision decision;

  Outlook(Regime regime, Client client, Address address) {
    Snapshot snapshot = regime.snapshot;
    Subject subject = snapshot.subject(Operation.SUBSCRIBE, client, address, regime.node);
    List<Policy> rules = !snapshot.drops ? Collections.emptyList() : snapshot.policies.stream().filter(policy -> policy.drops() && policy.isForSubscribers() && policy.when.mayMatchAt(subject)).collect(Collectors.toList());
    this.address = address;
    decision = new Decision(snapshot, regime.node, Operation.SUBSCRIBE, client, address);
    tracks = !rules.isEmpty() || snapshot.measuresDemand;
    mayDrop = !rules.isEmpty() && decision.mayDrop();
    isUniform = decision.dropsAlike();
    shortestDelayNanos = rules.stream().mapToLong(rule -> rule.maxDelayNanos == null ? 0 : rule.maxDelayNanos).filter(nanos -> nanos > 0).min().orElse(Long.MAX_VALUE);
    earliestDropNanos = rules.stream().anyMatch(rule -> rule.replace != null || rule.maxBacklog != null) ? 0 : shortestDelayNanos;
  }

  DropRules rulesFor(MessageView message) {
    return decision.verdict(message).drops;
  }
}
