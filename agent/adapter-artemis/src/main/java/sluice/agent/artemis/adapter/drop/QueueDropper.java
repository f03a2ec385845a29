package sluice.agent.artemis.adapter.drop;

import java.lang.ref.WeakReference;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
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
import sluice.agent.runtime.PolicyEventLog;
import sluice.enforcement.DropController;
import sluice.enforcement.drop.Drop;
import sluice.enforcement.drop.WaitingMessage;

/**
 * Drops the messages that policies select from one Artemis queue. It runs on the queue's executor,
 * and uses the broker's own expiry and acknowledgement.
 */
final class QueueDropper implements DropController.Scanner {
  private static final long JOURNAL_TIMEOUT_MILLIS = 5000;

  private final WeakReference<QueueImpl> owner;
  private final AddressResolver addresses;
  private final PageBookmarks bookmarks = new PageBookmarks();

  /** As of the start of the current drop scan. */
  private boolean expiryHasRoom;

  QueueDropper(QueueImpl queue) {
    owner = new WeakReference<>(queue);
    addresses = new AddressResolver(queue, BrokerInternals.serverOf(queue));
  }

  @Override
  public void execute(Runnable scanTask) {
    QueueImpl queue = owner.get();
    if (queue == null) {
      throw new RejectedExecutionException("the queue is gone");
    }
    queue.getExecutor().execute(scanTask);
  }

  @Override
  public long newestStamp() {
    QueueImpl queue = owner.get();
    return queue == null
        ? 0
        : BrokerInternals.serverOf(queue).getStorageManager().getCurrentID() - 1;
  }

  @Override
  public void scan(DropController controller) throws Exception {
    QueueImpl queue = owner.get();
    if (queue == null) {
      return;
    }
    ActiveMQServer server = BrokerInternals.serverOf(queue);
    if (!server.isActive()) {
      if (server.getState() == ActiveMQServer.SERVER_STATE.STARTING || server.isStarted()) {
        controller.retry();
      }
      return;
    }
    if (server.locateQueue(queue.getName()) != queue) {
      return;
    }
    expiryHasRoom = ExpiryAddress.hasRoom(queue, server);
    List<Drop<QueuedMessage>> drops =
        QueueTraits.isOrdinary(queue)
            ? QueueDropScan.selectDrops(queue, controller, addresses, bookmarks)
            : Collections.emptyList();
    controller.wakeGates();
    List<Drop<QueuedMessage>> refused =
        PolicyEventLog.carryOut(
            drops,
            drop -> {
              if (drop.expires) {
                return expire(queue, drop.message.reference);
              }
              queue.acknowledge(drop.message.reference, reasonToDiscard(drop, server), null);
              return true;
            });
    if (!refused.isEmpty()) {
      ExpiryAddress.reportFull(queue);
      controller.expiryRefused();
      QueueDropScan.putBack(queue, refused);
    }
    if (drops.stream().anyMatch(drop -> drop.message.reference.isPaged())) {
      // Until the journal has these, the queue counts them as waiting, and the next scan would drop
      // others for them.
      server.getStorageManager().waitOnOperations(JOURNAL_TIMEOUT_MILLIS);
    }
    if (!drops.isEmpty()) {
      queue.forceDelivery();
    }
  }

  @Override
  public boolean canExpire(WaitingMessage message) {
    QueueImpl queue = owner.get();
    if (!expiryHasRoom && queue != null) {
      ExpiryAddress.reportFull(queue);
    }
    return expiryHasRoom;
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
