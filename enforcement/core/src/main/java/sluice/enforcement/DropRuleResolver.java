package sluice.enforcement;

import java.util.Collections;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.MatchContext;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.EffectiveSettings;
import sluice.policy.resolve.PolicyResolver;
import sluice.policy.resolve.SortRequirements;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * Finds the drop rules for the messages of one address in one queue or subscription, under one
 * version of the policy. Not thread-safe.
 */
final class DropRuleResolver {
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
  final SortRequirements requirements;
  private final PolicyResolver resolver;

  /**
   * Finds the rules that could apply.
   *
   * @param owner null if the queue may belong to a client that is not known yet
   */
  DropRuleResolver(ActivePolicy activePolicy, @Nullable Client owner, Address address) {
    Client client = owner == null ? Client.UNKNOWN : owner;
    PolicySnapshot snapshot = activePolicy.snapshot;
    MatchContext context =
        snapshot.matchContext(Operation.SUBSCRIBE, client, address, activePolicy.node);
    List<Policy> rules =
        !snapshot.drops
            ? Collections.emptyList()
            : snapshot.policies.stream()
                .filter(
                    policy ->
                        policy.drops()
                            && policy.isForSubscribers()
                            && policy.when.mayMatchAt(context))
                .collect(Collectors.toList());
    this.address = address;
    resolver =
        new PolicyResolver(snapshot, activePolicy.node, Operation.SUBSCRIBE, client, address);
    tracks = !rules.isEmpty() || snapshot.measuresDemand;
    // While the owner is unknown, a rule that selects consumers could be the one that exempts it.
    boolean undecided =
        owner == null
            && snapshot.policies.stream()
                .anyMatch(
                    policy ->
                        DropRules.areSetBy(policy)
                            && policy.isForSubscribers()
                            && policy.when.picksClients()
                            && policy.when.mayMatchAt(context));
    mayDrop = !rules.isEmpty() && !undecided && resolver.mayDrop();
    isUniform = resolver.dropsAlike();
    replaces = rules.stream().anyMatch(rule -> rule.replace != null);
    limitsBacklog = rules.stream().anyMatch(rule -> rule.maxBacklog != null);
    requirements = resolver.sortRequirements();
    shortestDelayNanos =
        rules.stream()
            .mapToLong(rule -> rule.maxDelayNanos == null ? 0 : rule.maxDelayNanos)
            .filter(nanos -> nanos > 0)
            .min()
            .orElse(Long.MAX_VALUE);
    earliestDropNanos = replaces || limitsBacklog ? 0 : shortestDelayNanos;
  }

  EffectiveSettings settingsOf(MessageView message) {
    return resolver.effectiveSettings(message);
  }
}
