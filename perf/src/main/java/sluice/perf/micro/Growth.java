package sluice.perf.micro;

import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import sluice.enforcement.RegisteredConsumer;
import sluice.enforcement.SerialDispatchTrigger;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** Messages with capacity to spare, which go to many consumers or destinations in turn. */
@State(Scope.Thread)
@SuppressWarnings("NullAway.Init") // JMH sets the parameters and calls the setup.
public class Growth {
  @Param("1")
  public int consumers;

  /** Each consumer takes from all of them, as a wildcard subscriber does. */
  @Param("1")
  public int destinations;

  private final Probe message = new Probe();
  private ConsumerGate[] gates;
  private Address[] addresses;
  private int nextGate;
  private int nextAddress;

  @Setup
  public void subscribe(Gates.Broker broker) {
    gates = new ConsumerGate[consumers];
    for (int i = 0; i < consumers; i++) {
      Client client = new Client.Builder("consumer " + i).user("consumer").build();
      gates[i] =
          new RegisteredConsumer(broker.enforcer, client, Operation.SUBSCRIBE)
              .newGate(
                  new SerialDispatchTrigger(broker.enforcer, () -> false), () -> false, () -> 0);
    }
    addresses = new Address[destinations];
    for (int i = 0; i < destinations; i++) {
      addresses[i] = Address.of(Address.Kind.TOPIC, "load." + i);
    }
  }

  @Benchmark
  public void gate() {
    nextGate = nextGate + 1 == gates.length ? 0 : nextGate + 1;
    nextAddress = nextAddress + 1 == addresses.length ? 0 : nextAddress + 1;
    if (!gates[nextGate].admit(addresses[nextAddress], message)) {
      throw new IllegalStateException("the gate held a message back");
    }
  }
}
