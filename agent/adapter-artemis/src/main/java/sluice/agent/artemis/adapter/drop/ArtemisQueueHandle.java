package sluice.agent.artemis.adapter.drop;

import java.util.Collections;
import java.util.List;
import org.apache.activemq.artemis.api.core.ActiveMQAddressFullException;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.impl.AckReason;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import sluice.agent.artemis.adapter.AddressResolver;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.agent.artemis.adapter.order.PageBookmarks;
import sluice.agent.artemis.adapter.order.QueueDropScan;
import sluice.agent.artemis.adapter.order.QueuedMessage;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;
import sluice.spi.drop.QueueHandle;

/**
 * Drops the messages that policies select from one Artemis queue. It runs on the queue's executor,
 * and uses the broker's own expiry and acknowledgement.
 */
final class ArtemisQueueHandle implements QueueHandle<QueueImpl, QueuedMessage> {
  private static final long JOURNAL_TIMEOUT_MILLIS = 5000;

  private final AddressResolver addresses;
  private final PageBookmarks bookmarks = new PageBookmarks();

  /** As of the start of the current drop scan. */
  private boolean expiryHasRoom;

  ArtemisQueueHandle(QueueImpl queue) {
    addresses = new AddressResolver(queue, BrokerInternals.serverOf(queue));
  }

  @Override
  public void execute(QueueImpl queue, Runnable scan) {
    queue.getExecutor().execute(scan);
  }

  @Override
  public long newestStamp(QueueImpl queue) {
    return BrokerInternals.serverOf(queue).getStorageManager().getCurrentID() - 1;
  }

  @Override
  public State state(QueueImpl queue) {
    ActiveMQServer server = BrokerInternals.serverOf(queue);
    if (server.isActive()) {
      return server.locateQueue(queue.getName()) == queue ? State.SERVING : State.GONE;
    }
    return server.getState() == ActiveMQServer.SERVER_STATE.STARTING || server.isStarted()
        ? State.STARTING
        : State.GONE;
  }

  @Override
  public List<Drop<QueuedMessage>> selectDrops(QueueImpl queue, DropController controller)
      throws Exception {
    expiryHasRoom = ExpiryAddress.hasRoom(queue, BrokerInternals.serverOf(queue));
    return QueueTraits.isOrdinary(queue)
        ? QueueDropScan.selectDrops(queue, controller, addresses, bookmarks)
        : Collections.emptyList();
  }

  @Override
  public boolean canExpire(QueueImpl queue, QueuedMessage message) {
    if (!expiryHasRoom) {
      ExpiryAddress.reportFull(queue);
    }
    return expiryHasRoom;
  }

  @Override
  public boolean dispose(QueueImpl queue, Drop<QueuedMessage> drop) throws Exception {
    if (drop.expires) {
      return expire(queue, drop.message.reference);
    }
    queue.acknowledge(
        drop.message.reference, reasonToDiscard(drop, BrokerInternals.serverOf(queue)), null);
    return true;
  }

  @Override
  public void putBack(QueueImpl queue, List<Drop<QueuedMessage>> refused) {
    ExpiryAddress.reportFull(queue);
    QueueDropScan.putBack(queue, refused);
  }

  @Override
  public void resume(QueueImpl queue, List<Drop<QueuedMessage>> drops) throws Exception {
    if (drops.stream().anyMatch(drop -> drop.message.reference.isPaged())) {
      // Until the journal has these, the queue counts them as waiting, and the next scan would drop
      // others for them.
      BrokerInternals.serverOf(queue).getStorageManager().waitOnOperations(JOURNAL_TIMEOUT_MILLIS);
    }
    queue.forceDelivery();
  }

  /** False if the expiry address has no room for it. */
  private static boolean expire(QueueImpl queue, MessageReference reference) throws Exception {
    if (!ExpiryAddress.hasRoom(queue, BrokerInternals.serverOf(queue))) {
      return false;
    }
    try {
      queue.expire(reference);
      return true;
    } catch (ActiveMQAddressFullException full) {
      return false;
    }
  }

  /**
   * Picks the acknowledgement's reason. With a mirror it is {@code KILLED}, since a mirror is not
   * told of a replacement, and would send an expired message to its expiry address.
   */
  private static AckReason reasonToDiscard(Drop<QueuedMessage> drop, ActiveMQServer server) {
    if (server.getPostOffice().getMirrorControlSource() != null) {
      return AckReason.KILLED;
    }
    return drop.cause == Drop.Cause.REPLACE ? AckReason.REPLACED : AckReason.EXPIRED;
  }
}
