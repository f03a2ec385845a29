package sluice.policy.resolve;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.ImmutableLists;
import sluice.policy.match.MatchContext;
import sluice.policy.match.MatchResult;
import sluice.policy.match.When;
import sluice.policy.model.Importance;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * Works out which policy settings apply to each message of one client, operation and address. All
 * that does not depend on the message is matched once, on construction, and messages that match
 * alike share one cached result. Not thread-safe: each gate has its own.
 */
public final class PolicyResolver {
  private static final int REMEMBERED_OUTCOMES = 16;
  private static final int REMEMBERED_PRODUCERS = 256;
  private static final long[] NO_TESTS = {};

  private final PolicySnapshot snapshot;
  private final String node;
  private final MatchContext context;
  private final @Nullable Link link;
  private final List<CandidatePolicy> candidates;
  private final List<Predicate<MessageView>> tests;
  private final boolean shared;
  private final boolean readsPriority;
  private final boolean readsDeliveryMode;
  private final @Nullable Map<Client, PolicyResolver> publishResolvers;
  private final @Nullable EffectiveSettings constant;

  /** One bit for each test, set if the current message passes it. */
  private final long[] passed;

  private final List<Outcome> outcomes;
  private int outcomesSeen;
  private @Nullable StoredImportanceValidator validator;

  /**
   * Creates a resolver for a broker, and matches all that needs no message.
   *
   * @param node the agent's name
   */
  public PolicyResolver(
      PolicySnapshot snapshot, String node, Operation operation, Client client, Address address) {
    this(snapshot, node, snapshot.matchContext(operation, client, address, node), null, true);
  }

  /**
   * Creates a resolver for an application, where a message carries no importance from when it was
   * published.
   */
  public static PolicyResolver inApplication(
      PolicySnapshot snapshot, String node, Operation operation, Client client, Address address) {
    return new PolicyResolver(
        snapshot, node, snapshot.matchContext(operation, client, address, node), null, false);
  }

  /** Creates a resolver for a broker, with the client on the given link whatever its address. */
  public static PolicyResolver onLink(
      Link link,
      PolicySnapshot snapshot,
      String node,
      Operation operation,
      Client client,
      Address address) {
    return new PolicyResolver(
        snapshot, node, snapshot.matchContext(operation, client, address, node), link, true);
  }

  private PolicyResolver(
      PolicySnapshot snapshot,
      String node,
      MatchContext unlinked,
      @Nullable Link givenLink,
      boolean inBroker) {
    this.snapshot = snapshot;
    this.node = node;
    shared =
        unlinked.client == Client.UNKNOWN
            || unlinked.address.isQueue()
            || (!inBroker && unlinked.address.isIndirect());
    link = givenLink != null ? givenLink : firstLink(snapshot, unlinked);
    context = link == null ? unlinked : unlinked.onLink(link.name);
    List<CandidatePolicy> matching = new ArrayList<>();
    for (int i = 0; snapshot.enforced && i < snapshot.policies.size(); i++) {
      Policy policy = snapshot.policies.get(i);
      for (MatchResult match : policy.when.bind(context)) {
        matching.add(new CandidatePolicy(policy, match, i, context));
      }
    }
    matching.sort(CandidatePolicy.BEST_FIRST);
    candidates = ImmutableLists.copyOf(matching);
    List<Predicate<MessageView>> asked = new ArrayList<>();
    boolean priority = false;
    boolean archives = false;
    for (CandidatePolicy candidate : candidates) {
      if (candidate.match.test != null) {
        asked.add(candidate.match.test);
      }
      Importance importance = candidate.policy.importance;
      priority |= importance != null && importance.dependsOnMessage();
      archives |= candidate.policy.modifiers != null && context.operation == Operation.PUBLISH;
    }
    readsDeliveryMode = archives;
    readsPriority = priority;
    tests = asked.isEmpty() ? Collections.emptyList() : asked;
    passed = asked.isEmpty() ? NO_TESTS : new long[(tests.size() + Long.SIZE - 1) / Long.SIZE];
    boolean carries = inBroker && snapshot.ranksPublications && context.operation.isDispatch();
    publishResolvers = carries ? new IdentityHashMap<>(2) : null;
    constant =
        tests.isEmpty() && !priority && !archives && !carries
            ? new EffectiveSettings(
                context.operation, shared, candidates, 0, 0, false, PublishedImportance.NOTHING)
            : null;
    outcomes = constant != null ? Collections.emptyList() : new ArrayList<>(0);
  }

  /** The client as policies see it, which is as a broker if it claims that and is believed. */
  public Client client() {
    return context.client;
  }

  /** The link that the client is on. */
  public @Nullable Link link() {
    return link;
  }

  /** A policy whose limit is not applied because the client is another broker, if there is one. */
  public @Nullable Policy waivedLimit() {
    for (CandidatePolicy candidate : candidates) {
      Policy policy = candidate.policy;
      if (policy.limit != null
          && !candidate.limits
          && (candidate.match.namesOperation || context.operation == policy.limitedByDefault())) {
        return policy;
      }
    }
    return null;
  }

  /** Whether a {@code when} that reads no message matches. */
  public boolean meets(When when) {
    return !when.bind(context).isEmpty();
  }

  /** How the messages that it resolves at dispatch can differ in importance and fairness. */
  public SortRequirements sortRequirements() {
    return SortRequirements.of(snapshot, context, candidates, shared);
  }

  /** Whether the policy treats a message alike whichever of the queue's consumers takes it. */
  public boolean holdsForAnyConsumer(Policy policy) {
    return !(shared && policy.when.picksClients());
  }

  /** Whether some message could be dropped, with the conditions as they are. */
  public boolean mayDrop() {
    return candidates.stream()
        .anyMatch(
            candidate ->
                candidate.policy.drops() && !(shared && candidate.policy.when.picksClients()));
  }

  /** Whether the consumer has a window, by a {@code window} key for all messages or by default. */
  public boolean givesWindow() {
    for (CandidatePolicy candidate : candidates) {
      if (candidate.policy.window != null && candidate.match.test == null) {
        return !candidate.policy.window.isOff();
      }
    }
    SortRequirements requirements = sortRequirements();
    return requirements.needsSorting() || requirements.isScheduled() || mayDrop();
  }

  /** Whether all messages have the same drop rules. */
  public boolean dropsAlike() {
    return candidates.stream()
        .noneMatch(
            candidate -> candidate.match.test != null && DropRules.areSetBy(candidate.policy));
  }

  public EffectiveSettings effectiveSettings(MessageView message) {
    if (constant != null) {
      return constant;
    }
    Arrays.fill(passed, 0);
    for (int i = 0; i < tests.size(); i++) {
      if (tests.get(i).test(message)) {
        passed[i / Long.SIZE] |= 1L << i;
      }
    }
    int priority = readsPriority ? message.priority() : 0;
    int inherited = readsPriority ? message.inherited() : 0;
    boolean persistent = readsDeliveryMode && message.persistent();
    PublishedImportance published = published(message);
    for (int i = 0; i < outcomes.size(); i++) {
      if (outcomes.get(i).is(passed, priority, inherited, persistent, published)) {
        return outcomes.get(i).settings;
      }
    }
    Outcome outcome =
        new Outcome(
            passed.clone(),
            priority,
            inherited,
            persistent,
            published,
            new EffectiveSettings(
                context.operation, shared, passing(), priority, inherited, persistent, published));
    if (outcomes.size() < REMEMBERED_OUTCOMES) {
      outcomes.add(outcome);
    } else {
      outcomes.set(Math.floorMod(outcomesSeen++, REMEMBERED_OUTCOMES), outcome);
    }
    return outcome.settings;
  }

  private List<CandidatePolicy> passing() {
    List<CandidatePolicy> passing = new ArrayList<>();
    int test = 0;
    for (CandidatePolicy candidate : candidates) {
      if (candidate.match.test == null || (passed[test / Long.SIZE] & (1L << test++)) != 0) {
        passing.add(candidate);
      }
    }
    return passing;
  }

  /**
   * The importance that publish policies give the message, or gave it while its producer was known.
   */
  private PublishedImportance published(MessageView message) {
    if (publishResolvers == null) {
      return PublishedImportance.NOTHING;
    }
    Client producer = message.producer();
    int stored = producer == Client.UNKNOWN ? message.storedImportanceCode() : 0;
    if (stored != 0) {
      validator = validator != null ? validator : new StoredImportanceValidator(snapshot, context);
      PublishedImportance decoded = PublishedImportance.fromCode(stored);
      if (validator.trusts(decoded)) {
        return decoded;
      }
    }
    PolicyResolver publishResolver = publishResolvers.get(producer);
    if (publishResolver == null) {
      if (publishResolvers.size() == REMEMBERED_PRODUCERS) {
        publishResolvers.clear();
      }
      publishResolver =
          new PolicyResolver(snapshot, node, Operation.PUBLISH, producer, context.address);
      publishResolvers.put(producer, publishResolver);
    }
    return publishResolver.effectiveSettings(message).published;
  }

  private static @Nullable Link firstLink(PolicySnapshot snapshot, MatchContext context) {
    for (Link link : snapshot.links) {
      if (!link.when.bind(context).isEmpty()) {
        return link;
      }
    }
    return null;
  }

  /** A cache entry: all that was read from a message, and the settings that it led to. */
  private static final class Outcome {
    private final long[] passed;
    private final int priority;
    private final int inherited;
    private final boolean persistent;
    private final PublishedImportance published;
    private final EffectiveSettings settings;

    Outcome(
        long[] passed,
        int priority,
        int inherited,
        boolean persistent,
        PublishedImportance published,
        EffectiveSettings settings) {
      this.persistent = persistent;
      this.passed = passed;
      this.priority = priority;
      this.inherited = inherited;
      this.published = published;
      this.settings = settings;
    }

    boolean is(
        long[] passed,
        int priority,
        int inherited,
        boolean persistent,
        PublishedImportance published) {
      return this.priority == priority
          && this.inherited == inherited
          && this.persistent == persistent
          && Arrays.equals(this.passed, passed)
          && this.published.isSameAs(published);
    }
  }
}
