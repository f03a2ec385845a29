package sluice.agent.shape;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.ShaperChainBuilder;
import sluice.enforcement.Enforcer;
import sluice.policy.match.MatchContext;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * Finds the policy that removes content from one client's messages.
 *
 * <p>Shaping normally happens at a gate. But a gate lets a message through unshaped when the
 * message cannot wait, is browsed, or meets a fault in Sluice. So the last step of every send asks
 * this class, which depends on no gate and no scheduler.
 */
public final class RemovalRules {
  private static final int REMEMBERED_ADDRESSES = 256;
  private static final Enforcer ENFORCER = AgentRuntime.get().enforcer;

  private static volatile Summary latest = new Summary(PolicySnapshot.OFF);

  private final Client client;
  private final Operation operation;
  private final Map<Address, PolicyResolver> resolvers = new HashMap<>();
  private PolicySnapshot resolvedFor = PolicySnapshot.OFF;

  /**
   * Creates the rules for one client. A browser counts as a subscriber. A producer's messages are
   * shaped only in an application.
   */
  public RemovalRules(Client client, Operation operation) {
    this.client = client;
    this.operation = operation;
  }

  /** Whether any policy in force removes content. Takes no lock. */
  public static boolean exist() {
    PolicySnapshot snapshot = ENFORCER.intended();
    Summary known = latest;
    if (known.snapshot != snapshot) {
      known = new Summary(snapshot);
      latest = known;
    }
    return known.removes;
  }

  /** The policy that shapes the message, if its first version removes content. */
  public synchronized @Nullable Policy policyFor(Address address, MessageView message) {
    PolicySnapshot snapshot = ENFORCER.intended();
    if (snapshot != resolvedFor || resolvers.size() >= REMEMBERED_ADDRESSES) {
      resolvers.clear();
      resolvedFor = snapshot;
    }
    try {
      Policy policy = policyResolver(address).effectiveSettings(message).shapeFrom;
      return policy != null && removes(policy) ? policy : null;
    } catch (RuntimeException | Error fault) {
      Log.fault("matching a message", fault);
      return firstThatCouldMatch(address);
    }
  }

  /**
   * A policy that removes content for any subscriber at that address, or null. For when a fault
   * leaves the subscriber unknown.
   */
  public static @Nullable Policy anyAt(Address address) {
    PolicySnapshot snapshot = ENFORCER.intended();
    MatchContext anyone =
        snapshot.matchContext(Operation.SUBSCRIBE, Client.UNKNOWN, address, AgentRuntime.node());
    return snapshot.policies.stream()
        .filter(
            policy ->
                removes(policy) && policy.isForSubscribers() && policy.when.mayMatchAt(anyone))
        .findFirst()
        .orElse(null);
  }

  /**
   * A policy that could remove content from a send to that address, or null. For when a fault
   * leaves the producer or its message unknown.
   *
   * @param address null if that is unknown too
   */
  public static @Nullable Policy anyForSendTo(@Nullable Address address) {
    PolicySnapshot snapshot = ENFORCER.intended();
    MatchContext anyone =
        address == null
            ? null
            : snapshot.matchContext(
                Operation.PUBLISH, Client.UNKNOWN, address, AgentRuntime.node());
    for (Policy policy : snapshot.policies) {
      if (snapshot.enforced
          && policy.namesPublishing()
          && removes(policy)
          && (anyone == null || policy.when.mayMatchAt(anyone))) {
        return policy;
      }
    }
    return null;
  }

  private PolicyResolver policyResolver(Address address) {
    PolicyResolver known = resolvers.get(address);
    if (known == null) {
      known =
          operation == Operation.PUBLISH
              ? PolicyResolver.inApplication(
                  resolvedFor, AgentRuntime.node(), operation, client, address)
              : new PolicyResolver(resolvedFor, AgentRuntime.node(), operation, client, address);
      resolvers.put(address, known);
    }
    return known;
  }

  /** The first policy that removes content and could match, judged without reading the message. */
  private @Nullable Policy firstThatCouldMatch(Address address) {
    return resolvedFor.policies.stream()
        .filter(RemovalRules::removes)
        .filter(
            policy ->
                operation == Operation.PUBLISH
                    ? policy.namesPublishing()
                    : policy.isForSubscribers())
        .filter(policy -> policyResolver(address).meets(policy.when))
        .findFirst()
        .orElse(null);
  }

  private static boolean removes(Policy policy) {
    return policy.shape != null && ShaperChainBuilder.of(policy, 0).removes();
  }

  private static final class Summary {
    final PolicySnapshot snapshot;
    final boolean removes;

    Summary(PolicySnapshot snapshot) {
      this.snapshot = snapshot;
      removes = snapshot.enforced && snapshot.policies.stream().anyMatch(RemovalRules::removes);
    }
  }
}
