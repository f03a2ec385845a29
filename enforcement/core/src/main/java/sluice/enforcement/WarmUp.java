package sluice.enforcement;

import static java.util.concurrent.TimeUnit.SECONDS;

import org.jspecify.annotations.Nullable;
import sluice.policy.model.Importance;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.dispatch.Settlement;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * Warms up the code of a wait and an acknowledgement, by sending made-up messages through a
 * throwaway enforcer. Loading and linking that code would delay a broker's start, and takes longer
 * than an urgent message may wait.
 */
public final class WarmUp implements OutboundMessage {
  private static final int ROUNDS = 50;

  /** The text of the policy that {@link #run} needs. */
  public static final String POLICY =
      "capacity: {dispatch: 1 KB/s}\n"
          + "policies:\n"
          + "  - {when: {topic: warm.>}, importance: critical, limit: {rate: 5/s, per: client}}\n"
          + "  - {when: {topic: warm.>, selector: \"kind = 'x'\"}, importance: low}\n";

  private long nowNanos;
  private @Nullable Deliveries deliveries;

  private WarmUp() {}

  public static void run(PolicySnapshot policy, EnforcementLog faults) {
    WarmUp message = new WarmUp();
    Enforcer enforcer = new Enforcer("", () -> message.nowNanos, () -> {}, Runnable::run, faults);
    enforcer.apply(policy);
    ConsumerGate gate =
        new RegisteredConsumer(enforcer, Client.UNKNOWN, Operation.SUBSCRIBE)
            .newGate(new SerialDispatchTrigger(enforcer, () -> false), () -> false, () -> 0);
    Address address = Address.of(Address.Kind.TOPIC, "warm.up");
    Deliveries unsettled = enforcer.settlements.newDeliveries();
    message.deliveries = unsettled;
    new RegisteredProducer(enforcer, Client.UNKNOWN).gate().owes(); // Only loads its classes.
    for (int round = 0; round < ROUNDS; round++) {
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
