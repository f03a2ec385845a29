package sluice.enforcement;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Collections;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.window.Window;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.NameClause;
import sluice.policy.match.NamePattern;
import sluice.policy.match.Operation;
import sluice.policy.match.When;
import sluice.policy.model.Capacity;
import sluice.policy.model.Importance;
import sluice.policy.model.Place;
import sluice.policy.model.Policy;
import sluice.policy.model.Rate;
import sluice.policy.model.Scheduling;
import sluice.policy.model.Snapshot;

/**
 * Takes made-up messages through a throwaway enforcer. Loading and linking the code of a wait takes
 * longer than an alert may, so it is done before the first real one.
 */
public final class Rehearsal implements Delivery {
  private static final int ROUNDS = 50;

  private long nowNanos;

  private Rehearsal() {}

  public static void run(Faults faults) {
    Rate scarce = new Rate(Rate.Unit.BYTES, 1000, 0);
    Rehearsal message = new Rehearsal();
    Enforcer enforcer = new Enforcer("", () -> message.nowNanos, () -> {}, Runnable::run, faults);
    When everyAddress =
        new When(
            Collections.singletonList(
                new NameClause(
                    NameClause.Target.TOPIC,
                    Collections.singletonList(NamePattern.ofDestination(">")))));
    Policy.Draft policy = new Policy.Draft(new Place("", 0), everyAddress);
    policy.importance = Importance.of(Importance.HIGHEST);
    enforcer.apply(
        new Snapshot(
            new Capacity(scarce, null, null, 0, false),
            Collections.emptyList(),
            Scheduling.DEFAULT,
            Collections.emptyMap(),
            Collections.emptyList(),
            Collections.emptyList(),
            Collections.singletonList(policy.finish())));
    Flow flow =
        enforcer.flow(
            Client.UNKNOWN,
            Operation.SUBSCRIBE,
            enforcer.source(() -> false),
            new Window(),
            () -> false,
            () -> 0);
    Address address = Address.of(Address.Kind.TOPIC, "");
    for (int round = 0; round < ROUNDS; round++) {
      flow.admit(address, message);
      flow.admit(address, message);
      enforcer.step();
      message.nowNanos += SECONDS.toNanos(1);
      enforcer.step();
    }
  }

  @Override
  public long wireBytes() {
    return 100;
  }

  @Override
  public int backlog() {
    return 2;
  }

  @Override
  public long waitedMicros() {
    return 1;
  }

  @Override
  public long bodyBytes() {
    return 0;
  }

  @Override
  public int priority() {
    return Importance.DEFAULT;
  }

  @Override
  public boolean persistent() {
    return false;
  }

  @Override
  public Client producer() {
    return Client.UNKNOWN;
  }

  @Override
  public @Nullable Object field(String name) {
    return null;
  }
}
