package sluice.enforcement;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.Collections;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.NameClause;
import sluice.policy.match.NamePattern;
import sluice.policy.match.When;
import sluice.policy.model.Capacity;
import sluice.policy.model.Importance;
import sluice.policy.model.Peers;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.Rate;
import sluice.policy.model.SchedulingSettings;
import sluice.policy.model.SourceLocation;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.dispatch.Settlement;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * Warms up the code paths of a wait and an acknowledgement by sending made-up messages through a
 * throwaway enforcer. Loading and linking that code takes longer than an urgent message may wait,
 * so it is done before the first real one.
 */
public final class WarmUp implements OutboundMessage {
  private static final int ROUNDS = 50;

  private long nowNanos;
  private @Nullable Deliveries deliveries;

  private WarmUp() {}

  public static void run(EnforcementLog faults) {
    Rate scarce = new Rate(Rate.Unit.BYTES, 1000, 0);
    WarmUp message = new WarmUp();
    Enforcer enforcer = new Enforcer("", () -> message.nowNanos, () -> {}, Runnable::run, faults);
    When everyAddress =
        new When(
            Collections.singletonList(
                new NameClause(
                    NameClause.Target.TOPIC,
                    Collections.singletonList(NamePattern.ofDestination(">")))));
    Policy.Draft policy = new Policy.Draft(new SourceLocation("", 0), everyAddress);
    policy.importance = Importance.of(Importance.HIGHEST);
    enforcer.apply(
        new PolicySnapshot(
            new Capacity(scarce, null, null, 0, false),
            Collections.emptyList(),
            Peers.NONE,
            SchedulingSettings.DEFAULT,
            Collections.emptyMap(),
            Collections.emptyMap(),
            Collections.emptyList(),
            Collections.emptyList(),
            Collections.singletonList(policy.finish())));
    ConsumerGate gate =
        new RegisteredConsumer(enforcer, Client.UNKNOWN, Operation.SUBSCRIBE)
            .newGate(new SerialDispatchTrigger(enforcer, () -> false), () -> false, () -> 0);
    Address address = Address.of(Address.Kind.TOPIC, "");
    Deliveries unsettled = enforcer.settlements.newDeliveries();
    message.deliveries = unsettled;
    for (int round = 0; round < ROUNDS; round++) {
      new RegisteredProducer(enforcer, Client.UNKNOWN).gate().owes(); // Only loads its classes.
      gate.admit(address, message);
      gate.admit(address, message);
      enforcer.step();
      message.nowNanos += SECONDS.toNanos(1);
      enforcer.step();
      unsettled.take(message.id()).settle(Settlement.ACKNOWLEDGED);
    }
  }

  @Override
  public @Nullable Deliveries deliveries() {
    return deliveries;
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
