package sluice.enforcement;

import static java.util.Objects.requireNonNull;

import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.meter.WaitMeter;
import sluice.enforcement.schedule.Route;
import sluice.enforcement.schedule.Stage;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;
import sluice.policy.model.Importance;
import sluice.policy.model.Limit;
import sluice.policy.model.Policy;
import sluice.policy.model.WindowSize;
import sluice.policy.resolve.Decision;
import sluice.policy.resolve.Spread;
import sluice.policy.resolve.Verdict;

/** Turns one flow's verdicts for one address into routes, and remembers them. Not thread-safe. */
final class Router {
  private static final int REMEMBERED_VERDICTS = 32;

  final Regime regime;
  final Address address;
  private final Operation operation;
  private final Client client;
  private final Decision decision;
  private @Nullable Spread spread;
  private @Nullable Route pipesOnly;
  private @Nullable Choice last;
  private @Nullable IdentityHashMap<Verdict, Choice> others;

  Router(Regime regime, Operation operation, Client client, Address address) {
    this.regime = regime;
    this.address = address;
    this.operation = operation;
    this.client = client;
    this.decision = new Decision(regime.snapshot, regime.node, operation, client, address);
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
      choice = new Choice(verdict, route(verdict, message), regime.metersOf(verdict));
    }
    last = choice;
    return choice;
  }

  Spread spread() {
    if (spread == null) {
      spread = decision.spread();
    }
    return spread;
  }

  Route pipesOnly() {
    if (pipesOnly == null) {
      List<Stage> stages = new ArrayList<>();
      regime.addPipeStages(operation, decision.link(), stages);
      pipesOnly = new Route(regime.snapshot, client.key, Importance.DEFAULT, stages, null);
    }
    return pipesOnly;
  }

  private Route route(Verdict verdict, MessageView message) {
    List<Stage> stages = new ArrayList<>();
    for (Policy policy : verdict.limitedBy) {
      // A limit that names both directions is one allowance for each.
      String direction = operation.isDispatch() ? "out " : "in ";
      regime.addLimitStages(
          policy, direction + sharerOf(requireNonNull(policy.limit), message), stages);
    }
    regime.addPipeStages(operation, decision.link(), stages);
    return new Route(
        regime.snapshot,
        client.key,
        verdict.importance,
        stages,
        regime.guaranteeOf(operation, verdict.guaranteedBy));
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

  /** What follows from one verdict. */
  static final class Choice {
    final Route route;
    final int importance;
    final int carriedCode;
    final @Nullable WindowSize window;
    private final Verdict verdict;
    private final WaitMeter[] meters;
    private final boolean dependsOnProperty;
    private @Nullable Route forBytes;

    private Choice(Verdict verdict, Route route, WaitMeter[] meters) {
      this.verdict = verdict;
      this.route = route;
      this.meters = meters;
      this.importance = verdict.importance;
      this.carriedCode = verdict.carried.code();
      this.window = verdict.windowFrom == null ? null : verdict.windowFrom.window;
      this.dependsOnProperty =
          verdict.limitedBy.stream()
              .anyMatch(policy -> requireNonNull(policy.limit).per == Limit.Per.PROPERTY);
    }

    Route routeForBytes() {
      if (forBytes == null) {
        forBytes = route.forBytesOnly();
      }
      return forBytes;
    }

    void record(long waitedMicros) {
      for (WaitMeter meter : meters) {
        meter.record(waitedMicros);
      }
    }
  }
}
