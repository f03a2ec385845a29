package sluice.agent.jms.adapter;

import javax.jms.Destination;
import javax.jms.Message;
import javax.jms.MessageListener;
import javax.jms.MessageProducer;
import javax.jms.QueueBrowser;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.Adapter;
import sluice.agent.jms.gate.Caller;
import sluice.agent.jms.gate.Endpoint;
import sluice.agent.jms.gate.HandlerGate;
import sluice.agent.jms.gate.Handling;
import sluice.agent.jms.weave.JmsMethod;

/**
 * Routes the calls that were taken over. This package is compiled for {@code javax.jms}, and
 * renamed for {@code jakarta.jms} as it is loaded.
 *
 * <p>Types that JMS 2.0 added are named only where an object of that version is in hand, so that
 * the 1.1 API will do.
 */
public final class JmsAdapter implements Adapter {
  @Override
  public @Nullable Object call(
      Caller caller,
      JmsMethod method,
      Object self,
      @Nullable Object destination,
      @Nullable Object payload,
      int mode,
      int priority,
      long millis,
      @Nullable Object listener)
      throws Exception {
    switch (method.kind) {
      case SEND:
        Sends.send(
            caller,
            new Send(
                method,
                (MessageProducer) self,
                (Destination) destination,
                (Message) payload,
                mode,
                priority,
                millis,
                listener));
        return null;
      case PRODUCE:
        return ContextSends.send(caller, method, self, (Destination) destination, payload);
      case RECEIVE:
        return Receives.receive(caller, method, self, (Class<?>) payload, millis);
      case BROWSE:
        return Browsing.enumerate(caller, (QueueBrowser) self);
      case CLOSE:
        Closes.close(caller, method == JmsMethod.STOP, self);
        return null;
      default:
        throw new AssertionError(method);
    }
  }

  @Override
  public @Nullable Object sendUngated(
      Throwable fault,
      JmsMethod method,
      Object self,
      @Nullable Object destination,
      @Nullable Object payload,
      int mode,
      int priority,
      long millis,
      @Nullable Object listener)
      throws Exception {
    if (method.kind == JmsMethod.Kind.PRODUCE) {
      return ContextSends.sendUngated(method, self, (Destination) destination, payload, fault);
    }
    Sends.sendUngated(
        new Send(
            method,
            (MessageProducer) self,
            (Destination) destination,
            (Message) payload,
            mode,
            priority,
            millis,
            listener),
        fault);
    return null;
  }

  @Override
  public void deliver(
      @Nullable Caller caller, Object listener, @Nullable Object message, @Nullable Object from) {
    Endpoint consumer = caller == null ? Endpoint.UNKNOWN : Endpoints.of(from);
    if (caller == null || message == null || passesOn(caller.handling(), consumer)) {
      ((MessageListener) listener).onMessage((Message) message);
      return;
    }
    try {
      caller.finish();
      Incoming incoming = Incoming.of(caller, consumer, message);
      if (incoming == null || enter(caller, incoming, from)) {
        ((MessageListener) listener).onMessage((Message) message);
      }
    } finally {
      caller.finish();
    }
  }

  /** RabbitMQ's client acknowledges a message before it calls the listener, by default. */
  private static boolean enter(Caller caller, Incoming incoming, @Nullable Object from) {
    if (from == null || !from.getClass().getName().startsWith("com.rabbitmq.jms.")) {
      return HandlerGate.enter(caller, incoming, false);
    }
    caller.beginReceipt(incoming.endpoint(), true);
    try {
      return HandlerGate.enter(caller, incoming, false);
    } finally {
      caller.endReceipt();
    }
  }

  /** Whether a wrapper or a polling container only passes on the message in hand. */
  private static boolean passesOn(@Nullable Handling inHand, Endpoint from) {
    return inHand != null && (!inHand.isPolled() || from.session() == null);
  }
}
