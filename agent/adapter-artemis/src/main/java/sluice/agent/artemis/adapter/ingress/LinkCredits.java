package sluice.agent.artemis.adapter.ingress;

import java.util.Collections;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.utils.CompositeAddress;
import org.jspecify.annotations.Nullable;
import sluice.spi.ingress.ManagedProducer;
import sluice.spi.ingress.ProducerGate;

/**
 * Slows the AMQP links of one session on a broker connection by delaying new credit, separately for
 * each address. The connection is still read, so its other links and any mirror go on.
 */
final class LinkCredits {

  private static volatile boolean inUse;

  private final ManagedProducer producer;
  private final Set<Object> waitingLinks = Collections.newSetFromMap(new ConcurrentHashMap<>());

  LinkCredits(ManagedProducer producer) {
    this.producer = producer;
  }

  /** Whether a broker connection has ever sent. Until then, no grant of credit is looked at. */
  static boolean isInUse() {
    return inUse;
  }

  ProducerGate gateFor(String address) {
    if (!inUse) {
      inUse = true;
    }
    return producer.gateFor(address);
  }

  /**
   * Returns true if the address's gate is in debt. The retry then runs when the debt is paid, and
   * only once for each link.
   */
  boolean delaysCredit(@Nullable SimpleString address, Object link, Runnable retry) {
    ProducerGate gate =
        address == null
            ? producer.gate()
            : producer.knownGateFor(CompositeAddress.extractAddressName(address.toString()));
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
