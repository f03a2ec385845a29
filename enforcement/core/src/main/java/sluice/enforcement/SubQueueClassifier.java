package sluice.enforcement;

import static java.util.Objects.requireNonNull;

import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntUnaryOperator;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.workqueue.LimitKey;
import sluice.enforcement.workqueue.SubQueueKey;
import sluice.enforcement.workqueue.SubQueueRules;
import sluice.policy.model.FairShare;
import sluice.policy.model.Limit;
import sluice.policy.model.Policy;
import sluice.policy.model.ReplaceRule;
import sluice.policy.resolve.EffectiveSettings;
import sluice.policy.resolve.PolicyResolver;
import sluice.policy.resolve.SortRequirements;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/** Works out from the policy which sub-queue each message of one address belongs in. */
final class SubQueueClassifier {
  private final QueueLimits limits;
  private final PolicyResolver resolver;
  private final SortRequirements requirements;
  private final Address address;
  private final MessageView message;

  /** The message's allowance under {@code in-flight: 1} for a property, if it has one. */
  private @Nullable LimitKey serialKey;

  SubQueueClassifier(
      QueueLimits limits,
      PolicyResolver resolver,
      SortRequirements requirements,
      Address address,
      MessageView message) {
    this.limits = limits;
    this.resolver = resolver;
    this.requirements = requirements;
    this.address = address;
    this.message = message;
  }

  /**
   * The message's sort key. It is the same at any age, since it names the rules for all ages.
   *
   * @param levels gives the level at which an importance is sorted
   * @param noteUsage is given the message's settings
   */
  SubQueueKey keyOf(
      @Nullable String group, IntUnaryOperator levels, Consumer<EffectiveSettings> noteUsage) {
    EffectiveSettings settings = settingsAt(0);
    noteUsage.accept(settings);
    SubQueueRules first = rulesOf(settings, levels);
    SubQueueRules last = first;
    EffectiveSettings before = settings;
    for (long age : requirements.ages) {
      EffectiveSettings then = settingsAt(age);
      if (!then.matched.equals(before.matched)) {
        last.olderFromNanos = age;
        last.older = rulesOf(then, levels);
        last = last.older;
        before = then;
      }
    }
    Policy replaces = settings.drops.replaceFrom;
    ReplaceRule rule = replaces == null ? ReplaceRule.OFF : requireNonNull(replaces.replace);
    // Nothing replaces a message of a group, or one that lacks the key.
    Object key =
        rule.quietNanos == 0 || group != null || resolver.client().peer
            ? null
            : message.field(requireNonNull(rule.property));
    return new SubQueueKey(
        first,
        // One key's messages keep their order as a group's do, whatever their importance.
        group == null && serialKey != null ? serialKey.toString() : group,
        message.persistent() ? 1 : 0,
        message.bodyBytes(),
        key == null ? null : Classifier.shortened(key + " " + rule + address.name),
        rule.quietNanos,
        requirements.ages.isEmpty() ? 0 : message.carriedAgeNanos());
  }

  private SubQueueRules rulesOf(EffectiveSettings settings, IntUnaryOperator levels) {
    SubQueueRules rules = new SubQueueRules();
    rules.importance = settings.importance;
    rules.level = levels.applyAsInt(settings.importance);
    rules.cost = requirements.cost;
    FairShare fair = settings.fairFrom == null ? null : settings.fairFrom.fair;
    if (fair != null) {
      String tenant = Objects.toString(message.field(fair.property), "");
      rules.tenant = Classifier.shortened(tenant);
      rules.weight = fair.weights.getOrDefault(tenant, 1.0);
    } else if (requirements.fair) {
      rules.tenant = "";
    }
    Policy guarantee = forAnyConsumer(settings.guaranteedBy);
    rules.guaranteedBy = guarantee != null && guarantee.guaranteedShare != null ? guarantee : null;
    rules.pausedBy = forAnyConsumer(settings.pausedBy);
    if (!resolver.client().peer) { // A link's failures are not those of a worker.
      rules.retryFrom = settings.retryFrom;
      rules.breakerFrom = settings.breakerFrom;
    }
    for (Policy policy : settings.limitedBy) {
      Limit limit = requireNonNull(policy.limit);
      if (policy.schedules() && !limit.isPerConsumer() && resolver.holdsForAnyConsumer(policy)) {
        LimitKey key =
            limits.keyOf(policy, Classifier.sharerOf(limit, Client.UNKNOWN, address, message));
        if (policy.limitsPartOfAQueue() && !settings.ratesOf(policy).isEmpty()) {
          rules.rateLimits.add(key);
        }
        if (limit.inFlight > 0) {
          rules.inFlightLimits.add(key);
        }
        if (limit.inFlight == 1 && limit.per == Limit.Per.PROPERTY && serialKey == null) {
          serialKey = key;
        }
      }
    }
    return rules;
  }

  /** The policy, unless it depends on who takes the message, which only a gate knows. */
  private @Nullable Policy forAnyConsumer(@Nullable Policy policy) {
    return policy != null && resolver.holdsForAnyConsumer(policy) ? policy : null;
  }

  private EffectiveSettings settingsAt(long ageNanos) {
    return resolver.effectiveSettings(
        requirements.ages.isEmpty() ? message : new MessageAtAge(message, ageNanos));
  }

  /** A message as the policy will see it once it has waited that long. */
  private static final class MessageAtAge implements MessageView {
    private final MessageView message;
    private final long ageNanos;

    MessageAtAge(MessageView message, long ageNanos) {
      this.message = message;
      this.ageNanos = ageNanos;
    }

    @Override
    public long ageNanos() {
      return ageNanos;
    }

    @Override
    public @Nullable Object field(String name) {
      return message.field(name);
    }

    @Override
    public long bodyBytes() {
      return message.bodyBytes();
    }

    @Override
    public int priority() {
      return message.priority();
    }

    @Override
    public boolean persistent() {
      return message.persistent();
    }

    @Override
    public Client producer() {
      return message.producer();
    }

    @Override
    public int storedImportanceCode() {
      return message.storedImportanceCode();
    }
  }
}
