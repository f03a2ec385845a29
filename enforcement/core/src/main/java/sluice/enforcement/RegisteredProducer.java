package sluice.enforcement;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import sluice.spi.ingress.ManagedProducer;
import sluice.spi.ingress.ProducerGate;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/** Holds one producer's gates, and works out the importance that its messages are stored with. */
public final class RegisteredProducer implements ManagedProducer {
  /** Each gate lets the producer run a little ahead, so further destinations share one. */
  private static final int MOST_GATES = 256;

  private final Enforcer enforcer;
  private final Client client;
  private final PolicyProducerGate shared;

  /** Classifies a message as it will be once its producer is no longer known. */
  private final PolicyProducerGate anonymous;

  private final Map<Object, ProducerGate> byDestination = new ConcurrentHashMap<>(0);

  public RegisteredProducer(Enforcer enforcer, Client client) {
    this.enforcer = enforcer;
    this.client = client;
    shared = new PolicyProducerGate(enforcer, client);
    anonymous = new PolicyProducerGate(enforcer, Client.UNKNOWN);
  }

  @Override
  public ProducerGate gate() {
    return shared;
  }

  @Override
  public ProducerGate gateFor(Object destination) {
    ProducerGate known = byDestination.get(destination);
    if (known != null) {
      return known;
    }
    return byDestination.size() >= MOST_GATES
        ? shared
        : byDestination.computeIfAbsent(
            destination, unused -> new PolicyProducerGate(enforcer, client));
  }

  @Override
  public ProducerGate knownGateFor(Object destination) {
    return byDestination.getOrDefault(destination, shared);
  }

  @Override
  public boolean owes() {
    return shared.owes() || byDestination.values().stream().anyMatch(ProducerGate::owes);
  }

  @Override
  public boolean isPeer(Address address) {
    return client.peer || (client.claimsToBeBroker && shared.isPeer(address));
  }

  @Override
  public int importanceCode(Address address, MessageView message, boolean costsSpace) {
    if (!enforcer.features().ranksPublications()) {
      return 0;
    }
    int code = shared.carriedCode(address, message);
    if (code != 0 && !costsSpace) {
      return code;
    }
    // A message without a code is taken for an unknown producer's, which a policy with "not" may
    // favour.
    return code == anonymous.carriedCode(address, message)
        ? 0
        : code == 0 ? NO_IMPORTANCE_CODE : code;
  }
}
