package sluice.agent.classic.adapter.dispatch;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import java.io.IOException;
import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageDispatch;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.shape.ShapedMessage;
import sluice.agent.classic.adapter.shape.UnshapedMessageFilter;

/**
 * Hooks that send a shaped copy in place of a message. The broker keeps the original for all of its
 * own bookkeeping.
 */
public final class ShapeHooks {

  /** Whether a gate has ever passed a shaped message. Until then, no message pays for a look-up. */
  static volatile boolean everShaped;

  private ShapeHooks() {}

  /**
   * Attaches the shaped version, or the {@link UnshapedMessageFilter} that is due, to the dispatch.
   * It goes in a field that only a client uses.
   */
  public static void setMessage(
      MessageDispatch dispatch, @Nullable Message message, AbstractSubscription subscription) {
    dispatch.setMessage(message);
    if (message == null) {
      return;
    }
    try {
      GatedConsumer gated = everShaped ? GatedConsumer.find(subscription) : null;
      if (gated != null) {
        dispatch.setConsumer(gated.takeVersionOf(message));
      }
    } catch (Throwable fault) {
      LOG.fault("sending a shaped message", fault);
    }
    if (dispatch.getConsumer() == null) {
      dispatch.setConsumer(UnshapedMessageFilter.dueFor(subscription, message));
    }
  }

  /**
   * Swaps the shaped version in. That comes last, since the broker may write the message that it
   * sees back to its store.
   */
  public static void preProcess(
      Broker broker, MessageDispatch dispatch, TransportConnection connection) throws IOException {
    broker.preProcessDispatch(dispatch);
    Object due = dispatch.getConsumer();
    if (due instanceof ShapedMessage || due instanceof UnshapedMessageFilter) {
      dispatch.setConsumer(null);
      ShapedMessage version =
          due instanceof ShapedMessage
              ? (ShapedMessage) due
              : ((UnshapedMessageFilter) due).applyTo(dispatch.getMessage());
      if (version != null) {
        dispatch.setMessage(version.substituteFor(dispatch.getMessage()));
      }
    }
  }
}
