package sluice.agent.classic.adapter.drop;

import java.lang.invoke.MethodHandle;
import java.util.List;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.QueueMessageReference;
import org.apache.activemq.broker.region.Subscription;
import org.apache.activemq.command.MessageAck;
import org.apache.activemq.util.BrokerSupport;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.order.QueueDropScan;
import sluice.agent.classic.adapter.order.QueuedMessage;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;

/**
 * Removes the messages that drop scans select from one queue, with the broker's own bookkeeping.
 */
final class ClassicQueueHandle extends BacklogHandle<Queue> {
  private static final MethodHandle REMOVE =
      RequiredMembers.handle(
          Queue.class,
          "removeMessage",
          ConnectionContext.class,
          Subscription.class,
          QueueMessageReference.class,
          MessageAck.class);

  @Override
  BrokerService brokerOf(Queue queue) {
    return BrokerInternals.brokerOf(queue);
  }

  @Override
  public State state(Queue queue) {
    return queue.isDisposed() ? State.GONE : super.state(queue);
  }

  @Override
  List<Drop<QueuedMessage>> scan(Queue queue, DropController controller) {
    return QueueDropScan.selectDrops(queue, controller);
  }

  @Override
  public boolean dispose(Queue queue, Drop<QueuedMessage> drop) throws Exception {
    QueueMessageReference node = (QueueMessageReference) drop.message.node;
    if (node.isDropped()) {
      return true; // An operator has purged it just now.
    }
    BrokerService broker = brokerOf(queue);
    ConnectionContext context = BrokerSupport.getConnectionContext(broker.getRegionBroker());
    if (drop.expires && !DeadLetters.expire(node, broker, context, null)) {
      return false;
    }
    remove(queue, context, node);
    return true;
  }

  @Override
  public void putBack(Queue queue, List<Drop<QueuedMessage>> refused) {
    DeadLetters.reportFull(refused.get(0).message.node);
    QueueDropScan.putBack(queue, refused);
  }

  @Override
  public void resume(Queue queue, List<Drop<QueuedMessage>> drops) {
    queue.wakeup();
  }

  /**
   * Removes the message with a poison acknowledgement, after which the queue accepts it back from a
   * dead-letter queue.
   */
  private static void remove(Queue queue, ConnectionContext context, QueueMessageReference node) {
    try {
      REMOVE.invokeExact(
          queue,
          context,
          (Subscription) null,
          node,
          ackOf(queue, node, MessageAck.POISON_ACK_TYPE));
    } catch (Throwable e) {
      throw new IllegalStateException(e);
    }
  }
}
