package sluice.testbed.host;

import java.util.ArrayList;
import org.apache.activemq.artemis.api.core.ActiveMQAddressDoesNotExistException;
import org.apache.activemq.artemis.api.core.ActiveMQNonExistentQueueException;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;

/** Sets Artemis up for many short-lived families of addresses, each under one prefix. */
final class ArtemisFamilies {
  private ArtemisFamilies() {}

  /** Addresses under {@code spilling} have memory for a few messages, and page the rest. */
  static void configure(Configuration broker, AddressSettings all) {
    broker.setJournalDatasync(false).setMessageExpiryScanPeriod(500);
    all.setMaxDeliveryAttempts(-1).setAutoDeleteQueues(false).setAutoDeleteAddresses(false);
    ArtemisReleases.addSettings(
        broker,
        "spilling.#",
        new AddressSettings().setMaxSizeBytes(12 * 1024).setPageSizeBytes(8 * 1024));
  }

  /** The messages that the family's queues hold, before any removal. */
  static long count(ActiveMQServer broker, String prefix, boolean remove) throws Exception {
    long messages = 0;
    for (SimpleString address : new ArrayList<>(broker.getPostOffice().getAddresses())) {
      if (!address.toString().startsWith(prefix)) {
        continue;
      }
      for (Queue queue : broker.getPostOffice().listQueuesForAddress(address)) {
        messages += Math.abs(queue.getMessageCount());
      }
      if (remove) {
        remove(broker, address);
      }
    }
    return messages;
  }

  private static void remove(ActiveMQServer broker, SimpleString address) throws Exception {
    try {
      broker.removeAddressInfo(address, null, true);
    } catch (ActiveMQAddressDoesNotExistException | ActiveMQNonExistentQueueException gone) {
      // The broker was removing it too, after its last subscriber.
    }
  }
}
