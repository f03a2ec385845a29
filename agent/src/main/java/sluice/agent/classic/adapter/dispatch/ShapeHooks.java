package sluice.agent.classic.adapter.dispatch;

import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageDispatch;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.shape.Shaped;
import sluice.agent.runtime.Log;

/**
 * Sends a shaped copy in a message's place. The broker keeps the original for all of its own
 * accounts.
 */
public final class ShapeHooks {
  /** Until then, no message pays for a look-up. */
  static volatile boolean everShaped;

  private ShapeHooks() {}

  /** The version rides in a field that only a client uses. */
  public static void setMessage(
      MessageDispatch dispatch, @Nullable Message message, AbstractSubscription subscription) {
    dispatch.setMessage(message);
    try {
      Subscriber subscriber = everShaped ? Subscriber.find(subscription) : null;
      if (subscriber != null && message != null) {
        dispatch.setConsumer(subscriber.takeVersionOf(message));
      }
    } catch (Throwable fault) {
      Log.fault("sending a shaped message", fault);
    }
  }

  /** The swap comes last, since the broker may write the message that it sees back to its store. */
  public static void preProcess(
      Broker broker, MessageDispatch dispatch, TransportConnection connection) {
    broker.preProcessDispatch(dispatch);
    Object version = dispatch.getConsumer();
    if (version instanceof Shaped) {
      dispatch.setConsumer(null);
      try {
        dispatch.setMessage(((Shaped) version).withHeadersOf(dispatch.getMessage()));
      } catch (Throwable fault) {
        Log.fault("sending a shaped message", fault);
      }
    }
  }
}
