package sluice.enforcement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.feedback.Bottleneck;
import sluice.enforcement.meter.Passage;
import sluice.enforcement.meter.Tab;
import sluice.enforcement.permit.Quota;
import sluice.enforcement.schedule.Route;
import sluice.enforcement.schedule.Stage;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Lists;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;
import sluice.policy.model.Importance;
import sluice.policy.model.Limit;
import sluice.policy.model.Link;
import sluice.policy.model.Policy;
import sluice.policy.resolve.Decision;
import sluice.policy.resolve.FleetTraffic;
import sluice.policy.resolve.Spread;
import sluice.policy.resolve.Verdict;
import sluice.policy.text.Printable;

/** Turns one flow's verdicts for one address into routes, and remembers them. Not thread-safe. */
final class Router {
  private static final int REMEMBERED_VERDICTS = 32;
  private static final int UNSHARED_TABS = 16;
  private static final int REMEMBERED_TABS = 1024;

  final Regime regime;
  final Address address;
  final Checkpoint checkpoint;
  final Routers owner;

  /** The pipes on its way whose rates are to be found, innermost first. */
  final Bottleneck[] bottlenecks;

  /** Whether this is a fleet's agent on its control topic, which never waits. */
  final boolean exempt;

  /** See {@link Decision#waivedLimit}. */
  final @Nullable Policy waivedLimit;

  private final Client client;
  private final Decision decision;
  private final boolean mayDrop;
  private @Nullable Router trial;
  private @Nullable Spread spread;
  private @Nullable Route pipesOnly;
  private @Nullable Choice last;
  private @Nullable IdentityHashMap<Verdict, Choice> others;
  private int tabsOpened;
  private @Nullable Map<List<?>, Tab> tabs;

  Router(Regime regime, Routers owner, Address address) {
    Operation operation = owner.operation;
    this.regime = regime;
    this.address = address;
    this.owner = owner;
    this.checkpoint = owner.checkpoint;
    this.client = owner.client;
    this.exempt = FleetTraffic.isExempt(regime.snapshot, client, address);

    this.decision =
        checkpoint.isInApplication()
            ? Decision.inApplication(regime.snapshot, regime.node, operation, client, address)
            : new Decision(regime.snapshot, regime.node, operation, client, address);
    this.waivedLimit = decision.waivedLimit();
    this.bottlenecks = regime.bottlenecksOf(checkpoint, decision.link());
    this.mayDrop = regime.snapshot.drops && decision.mayDrop();
  }

  Choice choose(MessageView message) {
    Verdict verdict = decision.verdict(message);
    Choice choice = last;
    if (choice != null && choice.verdict != verdict) {
      if (others == null || others.size() == REMEMBERED_VERDICTS) {
        others = new IdentityHashMap<>(4);
      }
      others.put(choice.verdict, choice);
      choice = others.get(verdict);
    }
    if (choice == null || choice.dependsOnProperty || choice.route.isStale()) {
      choice = new Choice(this, verdict, route(verdict, message), quotas(verdict, message), choice);
    }
    last = choice;
    return choice;
  }

  /** The same under the trial, if there is one. */
  @Nullable Router trial() {
    Regime tried = regime.trial;
    if (tried != null && (trial == null || trial.regime != tried)) {
      trial = new Router(tried, owner, address);
    }
    return trial;
  }

  /** Once there are so many verdicts that they are made again and again, equal ones share a tab. */
  Tab tab(List<String> policies, int importance) {
    if (tabsOpened < UNSHARED_TABS) {
      tabsOpened++;
      return openTab(policies, importance);
    }
    if (tabs == null || tabs.size() == REMEMBERED_TABS) {
      tabs = new HashMap<>();
    }
    return tabs.computeIfAbsent(
        Arrays.asList(policies, importance), unused -> openTab(policies, importance));
  }

  /**
   * Counts bytes in each of {@link #bottlenecks}, and returns their end's position in the first.
   */
  long carry(long bytes) {
    long end = 0;
    for (int i = bottlenecks.length - 1; i >= 0; i--) {
      end = bottlenecks[i].carry(bytes);
    }
    return end;
  }

  Spread spread() {
    if (spread == null) {
      spread = decision.spread();
    }
    return spread;
  }

  Client client() {
    return client;
  }

  boolean mayDrop() {
    return mayDrop;
  }

  /** Empty if the client is on none. */
  String linkName() {
    Link link = decision.link();
    return link == null ? "" : link.name;
  }

  /** The name under which its use of a link or capacity is reported. */
  private String pipe() {
    return checkpoint == Checkpoint.DISPATCH && decision.link() != null
        ? linkName()
        : checkpoint.pipe();
  }

  /** The stages of a route for that verdict, in words and in order. */
  List<String> stageNames(Verdict verdict) {
    List<String> names = new ArrayList<>();
    for (Policy policy : verdict.limitedBy) {
      requireNonNull(policy.limit)
          .rates
          .forEach(
              rate ->
                  names.add(
                      "the limit of " + rate + " in policy " + Printable.quoted(policy.name)));
    }
    Link link = decision.link();
    if (checkpoint == Checkpoint.DISPATCH && link != null && link.dispatch != null) {
      names.add("its turn on link " + Printable.quoted(link.name) + " (" + link.dispatch + ")");
    }
    names.add("its turn within capacity." + checkpoint.key);
    return names;
  }

  Route pipesOnly() {
    if (pipesOnly == null) {
      List<Stage> stages = new ArrayList<>();
      regime.addPipeStages(checkpoint, decision.link(), stages);
      pipesOnly = new Route(regime.snapshot, client.key, Importance.DEFAULT, stages, null);
    }
    return pipesOnly;
  }

  private Tab openTab(List<String> policies, int importance) {
    return regime.ledger.open(
        new Passage(checkpoint.side, checkpoint.outward, pipe(), importance, client, address),
        policies);
  }

  private Route route(Verdict verdict, MessageView message) {
    List<Stage> stages = new ArrayList<>();
    for (Policy policy : verdict.limitedBy) {
      if (regime.limits(policy)) {
        // An allowance for each checkpoint, so that none charges a message twice.
        regime.addLimitStages(
            policy, checkpoint + " " + sharerOf(requireNonNull(policy.limit), message), stages);
      }
    }
    regime.addPipeStages(checkpoint, decision.link(), stages);
    return new Route(
        regime.snapshot,
        client.key,
        verdict.importance,
        stages,
        regime.guaranteeOf(checkpoint, verdict.guaranteedBy));
  }

  private List<Quota> quotas(Verdict verdict, MessageView message) {
    List<Quota> quotas = new ArrayList<>();
    for (Policy policy : verdict.limitedBy) {
      Limit limit = requireNonNull(policy.limit);
      if (limit.concurrent > 0 && checkpoint == Checkpoint.HANDLING && regime.limits(policy)) {
        quotas.add(
            new Quota(
                regime.idOf(policy) + limit.sharedBy() + " " + sharerOf(limit, message),
                limit.concurrent));
      }
    }
    return Lists.copyOf(quotas);
  }

  /** Clients without a user, and messages without the property, share one allowance. */
  private String sharerOf(Limit limit, MessageView message) {
    switch (limit.per) {
      case POLICY:
        return "";
      case CLIENT:
        return client.key;
      case USER:
        return Objects.toString(client.user, "");
      case DESTINATION:
        return address.name;
      case PROPERTY:
        return Objects.toString(message.field(limit.property), "");
    }
    throw new AssertionError(limit.per);
  }
}
