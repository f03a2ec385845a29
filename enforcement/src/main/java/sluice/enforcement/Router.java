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
import sluice.policy.resolve.Decision;
import sluice.policy.resolve.Verdict;

/** Turns one flow's verdicts for one address into routes, and remembers them. Not thread-safe. */
final class Router {
  private static final int REMEMBERED_VERDICTS = 32;

  final Regime regime;
  final Address address;
  private final Client client;
  private final Decision decision;
  private @Nullable Route pipesOnly;
  private @Nullable Choice last;
  private @Nullable IdentityHashMap<Verdict, Choice> others;

  Router(Regime regime, Operation operation, Client client, Address address) {
    this.regime = regime;
    this.address = address;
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

  Route pipesOnly() {
    if (pipesOnly == null) {
      List<Stage> stages = new ArrayList<>();
      regime.addPipeStages(decision.link(), stages);
      pipesOnly = new Route(regime.snapshot, client.key, Importance.DEFAULT, stages, null);
    }
    return pipesOnly;
  }

  private Route route(Verdict verdict, MessageView message) {
    List<Stage> stages = new ArrayList<>();
    for (Policy policy : verdict.limitedBy) {
      regime.addLimitStages(policy, sharerOf(requireNonNull(policy.limit), message), stages);
    }
    regime.addPipeStages(decision.link(), stages);
    return new Route(
        regime.snapshot,
        client.key,
        verdict.importance,
        stages,
        regime.guaranteeOf(verdict.guaranteedBy));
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
    private final Verdict verdict;
    private final WaitMeter[] meters;
    private final boolean dependsOnProperty;

    private Choice(Verdict verdict, Route route, WaitMeter[] meters) {
      this.verdict = verdict;
      this.route = route;
      this.meters = meters;
      this.dependsOnProperty =
          verdict.limitedBy.stream()
              .anyMatch(policy -> requireNonNull(policy.limit).per == Limit.Per.PROPERTY);
    }

    void record(long waitedMicros) {
      for (WaitMeter meter : meters) {
        meter.record(waitedMicros);
      }
    }
  }
}
