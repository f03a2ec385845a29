package sluice.enforcement.shape;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.MatchContext;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;
import sluice.spi.shape.ContentRemoval;
import sluice.spi.shape.RemovalRules;
import sluice.spi.shape.ShapeableMessage;
import sluice.spi.shape.ShapedVersion;
import sluice.spi.shape.ShapingRule;

/**
 * Finds the policies that remove content, in the file as it is meant, even while a fault keeps
 * every gate open.
 */
public final class PolicyContentRemoval implements ContentRemoval {
  private static final int REMEMBERED_ADDRESSES = 256;

  private final Supplier<PolicySnapshot> intended;
  private final Supplier<String> node;
  private final Shaping shaping;
  private volatile Summary latest = new Summary(PolicySnapshot.OFF, false);

  public PolicyContentRemoval(
      Supplier<PolicySnapshot> intended, Supplier<String> node, Shaping shaping) {
    this.intended = intended;
    this.node = node;
    this.shaping = shaping;
  }

  @Override
  public boolean isNeeded() {
    PolicySnapshot snapshot = intended.get();
    Summary known = latest;
    if (known.snapshot != snapshot) {
      known =
          new Summary(snapshot, snapshot.enforced && firstRule(snapshot, policy -> true) != null);
      latest = known;
    }
    return known.removes;
  }

  @Override
  public RemovalRules rulesFor(Client client, Operation operation) {
    return new ClientRules(client, operation);
  }

  @Override
  public @Nullable ShapingRule anyRuleAt(Address address) {
    PolicySnapshot snapshot = intended.get();
    MatchContext anyone =
        snapshot.matchContext(Operation.SUBSCRIBE, Client.UNKNOWN, address, node.get());
    return firstRule(
        snapshot, policy -> policy.isForSubscribers() && policy.when.mayMatchAt(anyone));
  }

  /**
   * A rule that could remove content from a send to that address, or null. For when a fault leaves
   * the producer or its message unknown.
   *
   * @param address null if that is unknown too
   */
  public @Nullable PolicyShapingRule anyRuleForSendTo(@Nullable Address address) {
    PolicySnapshot snapshot = intended.get();
    MatchContext anyone =
        address == null
            ? null
            : snapshot.matchContext(Operation.PUBLISH, Client.UNKNOWN, address, node.get());
    return firstRule(
        snapshot,
        policy ->
            snapshot.enforced
                && policy.namesPublishing()
                && (anyone == null || policy.when.mayMatchAt(anyone)));
  }

  @Override
  public @Nullable ShapedVersion apply(ShapingRule rule, ShapeableMessage message) {
    try {
      PolicyShapingRule own = (PolicyShapingRule) rule;
      long since = System.nanoTime();
      ShapingOutcome outcome = shaping.cache.of(message, own, Importance.HIGHEST).join();
      if (outcome.version != null) {
        outcome.count(shaping.events, own.policy, System.nanoTime() - since);
      }
      return outcome.version;
    } catch (RuntimeException | Error fault) {
      shaping.log.fault("shaping a message", fault);
      return message.headersOnly(rule);
    }
  }

  private @Nullable PolicyShapingRule firstRule(
      PolicySnapshot snapshot, Predicate<Policy> matches) {
    for (Policy policy : snapshot.policies) {
      PolicyShapingRule rule = ruleOf(policy);
      if (rule != null && matches.test(policy)) {
        return rule;
      }
    }
    return null;
  }

  /** The policy's first version, if that removes content. */
  private @Nullable PolicyShapingRule ruleOf(@Nullable Policy policy) {
    PolicyShapingRule rule =
        policy == null || policy.shape == null ? null : shaping.ruleOf(policy, 0);
    return rule != null && rule.removes() ? rule : null;
  }

  private final class ClientRules implements RemovalRules {
    private final Client client;
    private final Operation operation;
    private final Map<Address, PolicyResolver> resolvers = new HashMap<>();
    private PolicySnapshot resolvedFor = PolicySnapshot.OFF;

    ClientRules(Client client, Operation operation) {
      this.client = client;
      this.operation = operation;
    }

    @Override
    public synchronized @Nullable ShapingRule ruleFor(Address address, MessageView message) {
      PolicySnapshot snapshot = intended.get();
      if (snapshot != resolvedFor || resolvers.size() >= REMEMBERED_ADDRESSES) {
        resolvers.clear();
        resolvedFor = snapshot;
      }

      try {
        return ruleOf(resolver(address).effectiveSettings(message).shapeFrom);
      } catch (RuntimeException | Error fault) {
        shaping.log.fault("matching a message", fault);
        // Judged without reading the message.
        return firstRule(
            snapshot,
            policy ->
                (operation == Operation.PUBLISH
                        ? policy.namesPublishing()
                        : policy.isForSubscribers())
                    && resolver(address).meets(policy.when));
      }
    }

    private PolicyResolver resolver(Address address) {
      PolicyResolver known = resolvers.get(address);
      if (known == null) {
        known =
            operation == Operation.PUBLISH
                ? PolicyResolver.inApplication(resolvedFor, node.get(), operation, client, address)
                : new PolicyResolver(resolvedFor, node.get(), operation, client, address);
        resolvers.put(address, known);
      }
      return known;
    }
  }

  private static final class Summary {
    final PolicySnapshot snapshot;
    final boolean removes;

    Summary(PolicySnapshot snapshot, boolean removes) {
      this.snapshot = snapshot;
      this.removes = removes;
    }
  }
}
