package sluice.perf.micro;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import sluice.enforcement.Enforcer;
import sluice.enforcement.RegisteredConsumer;
import sluice.enforcement.SerialDispatchTrigger;
import sluice.policy.resolve.EffectiveSettings;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.message.Operation;

/** A message with capacity to spare. Each thread is a consumer, and all share the capacity. */
public class Gates {
  /** How many messages a consumer has yet to acknowledge. */
  private static final int BEHIND = 4;

  @Benchmark
  public EffectiveSettings effectiveSettings(Consumer consumer) {
    return consumer.resolver.effectiveSettings(consumer.message);
  }

  /** The verdict, the window, the bucket and the counting, and then the acknowledgement. */
  @Benchmark
  public void gate(Broker broker, Consumer consumer) {
    Probe message = consumer.message;
    // Now and then the window holds back, to time a round trip. The consumer then catches up.
    while (!consumer.gate.admit(Probe.ADDRESS, message)) {
      if (message.inFlight == 0 || !consumer.gate.waitsForWindow()) {
        throw new IllegalStateException("the gate held a message back for good");
      }
      consumer.acknowledge(broker);
    }
    if (++message.inFlight > BEHIND) {
      consumer.acknowledge(broker);
    }
  }

  @State(Scope.Benchmark)
  public static class Broker {
    @Param({"1", "1000"})
    public int policies;

    @Param public Probe.Need need = Probe.Need.NOTHING;

    final Enforcer enforcer =
        new Enforcer(
            "node",
            System::nanoTime,
            () -> {},
            Runnable::run,
            (where, fault) -> {
              throw new IllegalStateException(where, fault);
            });

    @Setup
    public void load() {
      enforcer.apply(Probe.policy(policies, need));
    }
  }

  @State(Scope.Thread)
  @SuppressWarnings("NullAway.Init") // JMH calls the setup.
  public static class Consumer {
    final Probe message = new Probe();
    ManagedConsumer managed;
    PolicyResolver resolver;
    ConsumerGate gate;

    void acknowledge(Broker broker) {
      message.inFlight--;
      managed.consumed(1);
    }

    @Setup
    public void subscribe(Broker broker) {
      Enforcer enforcer = broker.enforcer;
      resolver =
          new PolicyResolver(
              enforcer.snapshot(), "node", Operation.SUBSCRIBE, Probe.client(), Probe.ADDRESS);
      managed = new RegisteredConsumer(enforcer, Probe.client(), Operation.SUBSCRIBE);
      gate =
          managed.newGate(new SerialDispatchTrigger(enforcer, () -> false), () -> false, () -> 0);
    }
  }
}
