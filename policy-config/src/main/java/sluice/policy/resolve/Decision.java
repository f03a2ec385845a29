package sluice.policy.resolve;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Lists;
import sluice.policy.match.Match;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;
import sluice.policy.match.Subject;
import sluice.policy.match.When;
import sluice.policy.model.Importance;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.model.Snapshot;

/**
 * A snapshot narrowed to one client, operation and address. Only what depends on the message is
 * left to evaluate, and equal outcomes share one verdict. Not thread-safe: each flow has its own.
 */
public final class Decision {
  private static final int REMEMBERED_OUTCOMES = 16;
  private static final int REMEMBERED_PRODUCERS = 256;
  private static final long[] NO_TESTS = {};

  private final Snapshot snapshot;
  private final String node;
  private final Subject subject;
  private final @Nullable Link link;
  private final List<Candidate> candidates;
  private final List<Predicate<MessageView>> tests;
  private final boolean shared;
  private final boolean readsPriority;
  private final boolean readsDeliveryMode;
  private final @Nullable Map<Client, Decision> publishStages;
  private final @Nullable Verdict constant;

  /** One bit for each test, from the message in hand. */
  private final long[] passed;

  private final List<Outcome> outcomes;
  private int outcomesSeen;
  private @Nullable StoredCodes storedCodes;

  /**
   * Matches all that needs no message.
   *
   * @param node the agent's name
   */
  public Decision(
      Snapshot snapshot, String node, Operation operation, Client client, Address address) {
    this(snapshot, node, snapshot.subject(operation, client, address, node), null, true);
  }

  /** The same in an application, where a message brings nothing from its publication. */
  public static Decision inApplication(
      Snapshot snapshot, String node, Operation operation, Client client, Address address) {
    return new Decision(
        snapshot, node, snapshot.subject(operation, client, address, node), null, false);
  }

  /** The same, with the client on the given link whatever its address. */
  public static Decision onLink(
      Link link,
      Snapshot snapshot,
      String node,
      Operation operation,
      Client client,
      Address address) {
    return new Decision(
        snapshot, node, snapshot.subject(operation, client, address, node), link, true);
  }

  private Decision(
      Snapshot snapshot,
      String node,
      Subject unlinked,
      @Nullable Link givenLink,
      boolean inBroker) {
    this.snapshot = snapshot;
    this.node = node;
    shared =
        unlinked.client == Client.UNKNOWN
            || unlinked.address.isQueue()
            || (!inBroker && unlinked.address.isIndirect());
    link = givenLink != null ? givenLink : firstLink(snapshot, unlinked);
    subject = link == null ? unlinked : unlinked.onLink(link.name);
    List<Candidate> matching = new ArrayList<>();
    for (int i = 0; snapshot.enforced && i < snapshot.policies.size(); i++) {
      Policy policy = snapshot.policies.get(i);
      for (Match match : policy.when.bind(subject)) {
        matching.add(new Candidate(policy, match, i, subject));
      }
    }
    matching.sort(Candidate.BEST_FIRST);
    candidates = Lists.copyOf(matching);
    List<Predicate<MessageView>> asked = new ArrayList<>();
    boolean priority = false;
    boolean archives = false;
    for (Candidate candidate : candidates) {
      if (candidate.match.test != null) {
        asked.add(candidate.match.test);
      }
      Importance importance = candidate.policy.importance;
      priority |= importance != null && importance.dependsOnMessage();
      archives |= candidate.policy.modifiers != null && subject.operation == Operation.PUBLISH;
    }
    readsDeliveryMode = archives;
    readsPriority = priority;
    tests = asked.isEmpty() ? Collections.emptyList() : asked;
    passed = asked.isEmpty() ? NO_TESTS : new long[(tests.size() + Long.SIZE - 1) / Long.SIZE];
    boolean carries = inBroker && snapshot.ranksPublications && subject.operation.isDispatch();
    publishStages = carries ? new IdentityHashMap<>(2) : null;
    constant =
        tests.isEmpty() && !priority && !archives && !carries
            ? new Verdict(subject.operation, shared, candidates, 0, 0, false, Carried.NOTHING)
            : null;
    outcomes = constant != null ? Collections.emptyList() : new ArrayList<>(0);
  }

  /** The link that the client is on. */
  public @Nullable Link link() {
    return link;
  }

  /** A policy whose limit is not applied because the client is another broker, if there is one. */
  public @Nullable Policy waivedLimit() {
    for (Candidate candidate : candidates) {
      Policy policy = candidate.policy;
      if (policy.limit != null
          && !candidate.limits
          && (candidate.match.namesOperation || subject.operation == policy.limitedByDefault())) {
        return policy;
      }
    }
    return null;
  }

  /** Whether a {@code when} that reads no message matches. */
  public boolean meets(When when) {
    return !when.bind(subject).isEmpty();
  }

  /** How far its verdicts can differ, at a dispatch. */
  public Spread spread() {
    return Spread.of(snapshot, subject, candidates);
  }

  /** Whether some message could be dropped, with the conditions as they are. */
  public boolean mayDrop() {
    return candidates.stream()
        .anyMatch(
            candidate ->
                candidate.policy.drops() && !(shared && candidate.policy.when.picksClients()));
  }

  /** Whether all messages have the same drop rules. */
  public boolean dropsAlike() {
    return candidates.stream()
        .noneMatch(
            candidate -> candidate.match.test != null && DropRules.areSetBy(candidate.policy));
  }

  public Verdict verdict(MessageView message) {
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
    Carried published = published(message);
    for (int i = 0; i < outcomes.size(); i++) {
      if (outcomes.get(i).is(passed, priority, inherited, persistent, published)) {
        return outcomes.get(i).verdict;
      }
    }
    Outcome outcome =
        new Outcome(
            passed.clone(),
            priority,
            inherited,
            persistent,
            published,
            new Verdict(
                subject.operation, shared, passing(), priority, inherited, persistent, published));
    if (outcomes.size() < REMEMBERED_OUTCOMES) {
      outcomes.add(outcome);
    } else {
      outcomes.set(Math.floorMod(outcomesSeen++, REMEMBERED_OUTCOMES), outcome);
    }
    return outcome.verdict;
  }

  private List<Candidate> passing() {
    List<Candidate> passing = new ArrayList<>();
    int test = 0;
    for (Candidate candidate : candidates) {
      if (candidate.match.test == null || (passed[test / Long.SIZE] & (1L << test++)) != 0) {
        passing.add(candidate);
      }
    }
    return passing;
  }

  /** What the publish stage gives the message, or gave it while its producer was known. */
  private Carried published(MessageView message) {
    if (publishStages == null) {
      return Carried.NOTHING;
    }
    Client producer = message.producer();
    int stored = producer == Client.UNKNOWN ? message.carriedCode() : 0;
    if (stored != 0) {
      storedCodes = storedCodes != null ? storedCodes : new StoredCodes(snapshot, subject);
      Carried decoded = Carried.fromCode(stored);
      if (storedCodes.believes(decoded)) {
        return decoded;
      }
    }
    Decision stage = publishStages.get(producer);
    if (stage == null) {
      if (publishStages.size() == REMEMBERED_PRODUCERS) {
        publishStages.clear();
      }
      stage = new Decision(snapshot, node, Operation.PUBLISH, producer, subject.address);
      publishStages.put(producer, stage);
    }
    return stage.verdict(message).carried;
  }

  private static @Nullable Link firstLink(Snapshot snapshot, Subject subject) {
    for (Link link : snapshot.links) {
      if (!link.when.bind(subject).isEmpty()) {
        return link;
      }
    }
    return null;
  }

  /** All that was read from a message, and the verdict that it led to. */
  private static final class Outcome {
    private final long[] passed;
    private final int priority;
    private final int inherited;
    private final boolean persistent;
    private final Carried published;
    private final Verdict verdict;

    Outcome(
        long[] passed,
        int priority,
        int inherited,
        boolean persistent,
        Carried published,
        Verdict verdict) {
      this.persistent = persistent;
      this.passed = passed;
      this.priority = priority;
      this.inherited = inherited;
      this.published = published;
      this.verdict = verdict;
    }

    boolean is(long[] passed, int priority, int inherited, boolean persistent, Carried published) {
      return this.priority == priority
          && this.inherited == inherited
          && this.persistent == persistent
          && Arrays.equals(this.passed, passed)
          && this.published.isSameAs(published);
    }
  }
}
