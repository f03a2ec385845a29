package sluice.agent.artemis.adapter.ingress;

import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.utils.CompositeAddress;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.enforcement.ProducerGate;
import sluice.spi.message.Client;

/**
 * Slows the AMQP links of one session on a broker connection by delaying new credit, separately for
 * each address. The connection is still read, so its other links and any mirror go on.
 */
final class LinkCredits {
  /** Each address lets the sender run one grant of credit ahead, so further ones share a gate. */
  private static final int MOST_ADDRESSES = 256;

  private static volatile boolean inUse;

  private final Client client;
  private final ProducerGate shared;
  private final Map<String, ProducerGate> byAddress = new ConcurrentHashMap<>();
  private final Set<Object> waitingLinks = Collections.newSetFromMap(new ConcurrentHashMap<>());

  LinkCredits(Client client, ProducerGate shared) {
    this.client = client;
    this.shared = shared;
  }

  /** Whether a broker connection has ever sent. Until then, no grant of credit is looked at. */
  static boolean isInUse() {
    return inUse;
  }

  ProducerGate gateFor(String address) {
    if (!inUse) {
      inUse = true;
    }
    ProducerGate known = byAddress.get(address);
    return known != null
        ? known
        : byAddress.size() >= MOST_ADDRESSES
            ? shared
            : byAddress.computeIfAbsent(
                address, unused -> BrokerInternals.ENFORCER.producerGate(client));
  }

  /**
   * Returns true if the address's gate is in debt. The retry then runs when the debt is paid, and
   * only once for each link.
   */
  boolean delaysCredit(@Nullable SimpleString address, Object link, Runnable retry) {
    ProducerGate gate =
        address == null
            ? shared
            : byAddress.getOrDefault(
                CompositeAddress.extractAddressName(address.toString()), shared);
    if (!gate.owes()) {
      return false;
    }
    if (waitingLinks.add(link)) {
      gate.whenPaid(
          () -> {
            waitingLinks.remove(link);
            retry.run();
          });
    }
    return true;
  }
}
