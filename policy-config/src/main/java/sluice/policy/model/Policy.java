package sluice.policy.model;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.When;
import sluice.spi.host.Printable;
import sluice.spi.message.Operation;

/**
 * One entry of {@code policies}: which traffic it matches, and the settings that it gives that
 * traffic. A setting that it leaves out is null.
 */
public final class Policy {
  /** The name that the file gives it, or else its file and line. */
  public final String name;

  public final SourceLocation location;

  /** Its own {@code when}, and the scope of its file if that is an included one. */
  public final When when;

  public final boolean included;

  /** Whether it comes from a {@code pause} or {@code override} command, and beats the file. */
  public final boolean overrides;

  public final int precedence;

  /** Whether it is observed rather than enforced, by its own mode or by the file's. */
  public final boolean observed;

  public final @Nullable Importance importance;
  public final @Nullable Limit limit;
  public final @Nullable Rate guarantee;

  /** A {@code guarantee} as a share of a queue's deliveries, from 0 to 1. */
  public final @Nullable Double guaranteedShare;

  public final @Nullable FairShare fair;
  public final @Nullable Boolean pause;
  public final @Nullable RetryRule retry;
  public final @Nullable BreakerRule breaker;

  public final @Nullable WindowSize window;
  public final @Nullable ImportanceShift modifiers;
  public final @Nullable Boolean setsJmsPriority;

  /** How many sends may wait in an application's background queue; 0 for none. */
  public final @Nullable Integer async;

  /** How long a message that was polled for counts as being handled. */
  public final @Nullable Long leaseNanos;

  /**
   * Chains of shapers: one, or those of {@code fit}, best first. An empty chain is the original.
   */
  public final @Nullable List<List<ShaperDefinition>> shape;

  /** 0 for no limit. */
  public final @Nullable Long maxDelayNanos;

  public final @Nullable BacklogSize maxBacklog;
  public final @Nullable ReplaceRule replace;
  public final @Nullable DropAction onDrop;

  /** Its {@code target}: the time under which Sluice tries to keep 99% of its messages' waits. */
  public final @Nullable Long targetNanos;

  /** The highest importance that its modifiers may lead to. */
  public final int maxImportance;

  /**
   * The properties that it tells messages apart by, under the keys {@code fair}, {@code per} and
   * {@code replace}.
   */
  public final Map<String, String> keyProperties;

  // Worked out once, since they are asked for each message of a scheduled queue.
  private final boolean schedules;
  private final boolean limitsPartOfAQueue;

  private Policy(Draft draft) {
    name = draft.name != null ? draft.name : draft.location.toString();
    location = draft.location;
    when = draft.when;
    included = draft.included;
    overrides = draft.overrides;
    precedence = draft.precedence;
    observed = draft.observed;
    importance = draft.importance == null ? null : draft.importance.atMost(draft.maxImportance);
    limit = draft.limit;
    guarantee = draft.guarantee;
    guaranteedShare = draft.guaranteedShare;
    fair = draft.fair;
    pause = draft.pause;
    retry = draft.retry;
    breaker = draft.breaker;
    window = draft.window;
    modifiers = draft.modifiers;
    setsJmsPriority = draft.setsJmsPriority;
    async = draft.async;
    leaseNanos = draft.leaseNanos;
    shape = draft.shape;
    maxDelayNanos = draft.maxDelayNanos;
    maxBacklog = draft.maxBacklog;
    replace = draft.replace;
    onDrop = draft.onDrop;
    targetNanos = draft.targetNanos;
    maxImportance = draft.maxImportance;

    Map<String, String> properties = new LinkedHashMap<>();
    if (fair != null) {
      properties.put("fair", fair.property);
    }
    if (limit != null && limit.per == Limit.Per.PROPERTY) {
      properties.put("per", limit.property);
    }
    if (replace != null && replace.property != null) {
      properties.put("replace", replace.property);
    }
    keyProperties =
        properties.isEmpty() ? Collections.emptyMap() : Collections.unmodifiableMap(properties);

    limitsPartOfAQueue =
        limit != null
            && !limit.rates.isEmpty()
            && (!limit.hasMaxWait() || !when.operations().isEmpty())
            && !limit.isPerConsumer()
            && (limit.per == Limit.Per.PROPERTY || when.readsMessages());
    schedules =
        when.isForSubscribers()
            && (pause != null
                || retry != null
                || breaker != null
                || guaranteedShare != null
                || (fair != null && !fair.isRoundRobin())
                || (replace != null && replace.quietNanos > 0)
                || !when.ages().isEmpty()
                || limitsInFlight()
                || limitsPartOfAQueue);
  }

  /** Whether it names {@code publish} or {@code archive}. */
  public boolean namesPublishing() {
    return !when.operations().stream().allMatch(Operation::isDispatch);
  }

  /** The operation that its limit is for, unless it names one. */
  public Operation limitedByDefault() {
    return limit != null && limit.hasMaxWait() ? Operation.PUBLISH : Operation.SUBSCRIBE;
  }

  /** Whether its rate takes the place of the rates of other policies. */
  public boolean replacesRates() {
    return overrides && limit != null;
  }

  /** Whether it sets a rate for producers. */
  public boolean limitsPublishing() {
    return limit != null && !limit.rates.isEmpty() && (namesPublishing() || limit.hasMaxWait());
  }

  public boolean affectsSends() {
    return limitsPublishing()
        || setsJmsPriority != null
        || async != null
        || (namesPublishing() && (shape != null || drops()));
  }

  /** Whether it can drop a message, rather than only exempt one. */
  public boolean drops() {
    return (maxDelayNanos != null && maxDelayNanos > 0)
        || (maxBacklog != null && maxBacklog.amount > 0)
        || (replace != null && replace.isOn);
  }

  /** Whether it names no operation, or {@code subscribe} among them. */
  public boolean isForSubscribers() {
    return when.isForSubscribers();
  }

  /**
   * Whether it can give a message, when published, an importance or shift that still applies at
   * dispatch.
   */
  public boolean ranksPublications() {
    return (importance != null && namesPublishing()) || (modifiers != null && modifiers.match != 0);
  }

  /** Whether it can change the order inside a queue. */
  public boolean sorts() {
    return importance != null || fair != null || ranksPublications() || schedules();
  }

  /**
   * Whether a queue under it must choose each next message as it goes, since some messages may have
   * to wait while others pass, or their order cannot be fixed when they arrive.
   */
  public boolean schedules() {
    return schedules;
  }

  public boolean limitsInFlight() {
    return limit != null && limit.inFlight > 0;
  }

  /** Whether its rates can hold some of a queue's messages while others could go. */
  public boolean limitsPartOfAQueue() {
    return limitsPartOfAQueue;
  }

  /** The name, file and line, for a message to the operator. */
  @Override
  public String toString() {
    if (overrides) {
      return Printable.quoted(name);
    }
    return name.equals(location.toString())
        ? "the policy at " + location
        : Printable.quoted(name) + " (" + location + ")";
  }

  /** A mutable policy, which the parser fills in. */
  public static final class Draft {
    public @Nullable String name;
    public @Nullable List<List<ShaperDefinition>> shape;
    public @Nullable Long maxDelayNanos;
    public @Nullable BacklogSize maxBacklog;
    public @Nullable ReplaceRule replace;
    public @Nullable DropAction onDrop;
    public @Nullable Long targetNanos;
    public boolean included;
    public boolean overrides;
    public int precedence;
    public boolean observed;
    public int maxImportance = Importance.HIGHEST;
    public @Nullable Importance importance;
    public @Nullable Limit limit;
    public @Nullable Rate guarantee;
    public @Nullable Double guaranteedShare;
    public @Nullable FairShare fair;
    public @Nullable Boolean pause;
    public @Nullable RetryRule retry;
    public @Nullable BreakerRule breaker;
    public @Nullable WindowSize window;
    public @Nullable ImportanceShift modifiers;
    public @Nullable Boolean setsJmsPriority;
    public @Nullable Integer async;
    public @Nullable Long leaseNanos;
    private final SourceLocation location;
    private final When when;

    public Draft(SourceLocation location, When when) {
      this.location = location;
      this.when = when;
    }

    public Policy finish() {
      return new Policy(this);
    }
  }
}
