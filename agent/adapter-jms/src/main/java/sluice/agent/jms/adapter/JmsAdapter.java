package sluice.agent.jms.adapter;

import static java.util.Objects.requireNonNull;

import javax.jms.Destination;
import javax.jms.Message;
import javax.jms.MessageListener;
import javax.jms.MessageProducer;
import javax.jms.QueueBrowser;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.JmsCallHandler;
import sluice.agent.jms.ThreadState;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.spi.application.Endpoint;
import sluice.spi.application.GatedMessage;
import sluice.spi.message.Address;

/**
 * Passes each intercepted JMS call to the class that handles it. This package is compiled for
 * {@code javax.jms}, and renamed for {@code jakarta.jms} as it is loaded.
 *
 * <p>Types that JMS 2.0 added are named only where an object of that version is being handled, so
 * that the 1.1 API will do.
 */
public final class JmsAdapter implements JmsCallHandler {
  @Override
  public @Nullable Object call(
      ThreadState caller,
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
        MessageProducerSends.send(
            caller,
            new SendCall(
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
        return JmsProducerSends.send(caller, method, self, (Destination) destination, payload);
      case RECEIVE:
        return ReceiveCalls.receive(caller, method, self, (Class<?>) payload, millis);
      case BROWSE:
        return GatedEnumeration.enumerate(caller, (QueueBrowser) self);
      case CLOSE:
        CloseCalls.close(caller, method == JmsMethod.STOP, self);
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
      return JmsProducerSends.sendUngated(method, self, (Destination) destination, payload, fault);
    }
    MessageProducerSends.sendUngated(
        new SendCall(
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
      @Nullable ThreadState caller,
      Object listener,
      @Nullable Object message,
      @Nullable Object from) {
    Endpoint consumer = caller == null ? null : EndpointResolver.of(from);
    if (caller == null
        || consumer == null
        || message == null
        || caller.handlerGate.passesOn(consumer)) {
      ((MessageListener) listener).onMessage((Message) message);
      return;
    }
    try {
      caller.thread.finish();
      if (BeanCalls.isUnderWay(caller, listener)
          ? BeanCalls.enter(caller, consumer, message)
          : enter(caller, IncomingMessage.of(caller, consumer, message), from)) {
        ((MessageListener) listener).onMessage((Message) message);
      }
    } finally {
      caller.thread.finish();
    }
  }

  @Override
  public GatedMessage describe(Endpoint consumer, Object message) {
    return IncomingMessage.forBean(null, consumer, message);
  }

  @Override
  public @Nullable Address addressOf(Object destination) {
    return MessageFields.orNull(() -> DestinationNames.of((Destination) destination, null));
  }

  /** RabbitMQ's client acknowledges a message before it calls the listener, by default. */
  private static boolean enter(
      ThreadState caller, @Nullable IncomingMessage incoming, @Nullable Object from) {
    if (incoming == null) {
      return true;
    }
    try {
      if (ChargedMessages.isSecondCall(requireNonNull(incoming.payload), from)) {
        caller.handlerGate.enterAgain(incoming);
        return true;
      }
    } catch (RuntimeException | Error fault) {
      RuntimeAccess.LOG.fault("pacing a listener", fault);
      return true;
    }
    if (from == null || !from.getClass().getName().startsWith("com.rabbitmq.jms.")) {
      return caller.handlerGate.enter(incoming, false);
    }
    caller.thread.beginReceipt(incoming.endpoint(), true);
    try {
      return caller.handlerGate.enter(incoming, false);
    } finally {
      caller.thread.endReceipt();
    }
  }
}
