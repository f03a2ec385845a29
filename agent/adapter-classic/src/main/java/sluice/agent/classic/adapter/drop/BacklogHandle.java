package sluice.agent.classic.adapter.drop;

import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;

import java.util.List;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.MessageReference;
import org.apache.activemq.command.MessageAck;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.MessageFields;
import sluice.agent.classic.adapter.order.QueuedMessage;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;
import sluice.spi.drop.QueueHandle;

/** What the drop scans of a queue and of a topic subscription have in common. */
abstract class BacklogHandle<Q> implements QueueHandle<Q, QueuedMessage> {
  /** As of the start of the present scan. */
  private volatile boolean storeIsFull;

  abstract BrokerService brokerOf(Q backlog);

  /** As {@link #selectDrops}. */
  abstract List<Drop<QueuedMessage>> scan(Q backlog, DropController controller) throws Exception;

  @Override
  public final void execute(Q backlog, Runnable scan) {
    AGENT.execute(() -> BrokerInternals.asHost(scan));
  }

  @Override
  public final long newestStamp(Q backlog) {
    return MessageFields.stampOf(System.currentTimeMillis(), -1);
  }

  @Override
  public State state(Q backlog) {
    BrokerService broker = brokerOf(backlog);
    if (broker.isStopping() || broker.isStopped()) {
      return State.GONE;
    }
    return broker.isStarted() ? State.SERVING : State.STARTING;
  }

  @Override
  public final List<Drop<QueuedMessage>> selectDrops(Q backlog, DropController controller)
      throws Exception {
    storeIsFull = DeadLetters.isStoreFull(brokerOf(backlog));
    return scan(backlog, controller);
  }

  @Override
  public final boolean canExpire(Q backlog, QueuedMessage message) {
    if (storeIsFull && DeadLetters.wouldKeep(message.node)) {
      DeadLetters.reportFull(message.node);
      return false;
    }
    return true;
  }

  static MessageAck ackOf(Destination from, MessageReference node, byte type) {
    MessageAck ack = new MessageAck();
    ack.setAckType(type);
    ack.setDestination(from.getActiveMQDestination());
    ack.setMessageID(node.getMessageId());
    return ack;
  }
}
