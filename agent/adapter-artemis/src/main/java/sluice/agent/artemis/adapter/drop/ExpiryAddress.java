package sluice.agent.artemis.adapter.drop;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import sluice.spi.host.Printable;

/** Checks whether a queue's expiry address has room for another message. */
final class ExpiryAddress {
  private ExpiryAddress() {}

  /** A full address fails a send or silently discards it, unless it pages or blocks producers. */
  static boolean hasRoom(Queue queue, ActiveMQServer server) throws Exception {
    SimpleString address =
        server
            .getAddressSettingsRepository()
            .getMatch(queue.getAddress().toString())
            .getExpiryAddress();
    PagingStore store =
        address == null || server.getAddressInfo(address) == null
            ? null
            : server.getPagingManager().getPageStore(address);
    if (store == null) {
      return true;
    }
    AddressFullMessagePolicy policy = store.getAddressFullMessagePolicy();
    return policy == AddressFullMessagePolicy.PAGE
        ? !store.isPageFull()
        : policy == AddressFullMessagePolicy.BLOCK || !store.isFull();
  }

  static void reportFull(Queue queue) {
    LOG.once(
        "full expiry address",
        "an expiry address is full, so messages that a policy would expire stay in their queue (first seen on "
            + Printable.quoted(queue.getName().toString())
            + ")");
  }
}
