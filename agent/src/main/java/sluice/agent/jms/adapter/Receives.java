package sluice.agent.jms.adapter;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import javax.jms.JMSConsumer;
import javax.jms.JMSException;
import javax.jms.MessageConsumer;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.gate.Caller;
import sluice.agent.jms.gate.Endpoint;
import sluice.agent.jms.gate.HandlerGate;
import sluice.agent.jms.weave.JmsMethod;
import sluice.policy.match.Operation;

/**
 * A receive. The gate comes after it, when the message is known; the thread then has that in hand.
 */
final class Receives {
  private static final Object DROPPED = new Object();

  private Receives() {}

  static @Nullable Object receive(
      Caller caller, JmsMethod method, Object consumer, @Nullable Class<?> bodyType, long millis)
      throws JMSException {
    if (caller.awaitsInnerMessage) {
      caller.awaitsInnerMessage = false;
      caller.innerMessage = make(method, consumer, bodyType, millis);
      return caller.innerMessage;
    }
    long since = System.nanoTime();
    for (long left = millis; ; ) {
      Object result = receiveOne(caller, method, consumer, bodyType, left);
      if (result != DROPPED) {
        return result;
      }
      left =
          millis <= 0
              ? millis
              : Math.max(1, millis - NANOSECONDS.toMillis(System.nanoTime() - since));
    }
  }

  private static @Nullable Object receiveOne(
      Caller caller, JmsMethod method, Object consumer, @Nullable Class<?> bodyType, long millis)
      throws JMSException {
    Endpoint endpoint = Endpoints.of(consumer);
    boolean nested = HandlerGate.nests(caller, endpoint);
    Object result = null;
    caller.setInProvider(true);
    caller.awaitsInnerMessage = bodyType != null;
    try {
      result = make(method, consumer, bodyType, millis);
      Object received = caller.innerMessage != null ? caller.innerMessage : result;
      caller.awaitsInnerMessage = false;
      Incoming incoming = received == null ? null : Incoming.of(caller, endpoint, received);
      caller.beginReceipt(endpoint);
      if (incoming != null && nested) {
        HandlerGate.pass(caller, Operation.SUBSCRIBE, incoming);
      } else if (incoming != null && !HandlerGate.enter(caller, incoming, true)) {
        return DROPPED;
      }
      return result;
    } finally {
      caller.endReceipt();
      caller.awaitsInnerMessage = false;
      caller.innerMessage = null;
      caller.setInProvider(false);
      if (nested) {
        HandlerGate.resume(caller, result != null);
      }
    }
  }

  private static @Nullable Object make(
      JmsMethod method, Object consumer, @Nullable Class<?> bodyType, long millis)
      throws JMSException {
    boolean classic = consumer instanceof MessageConsumer;
    switch (method) {
      case RECEIVE:
        return classic
            ? ((MessageConsumer) consumer).receive()
            : ((JMSConsumer) consumer).receive();
      case RECEIVE_WITHIN:
        return classic
            ? ((MessageConsumer) consumer).receive(millis)
            : ((JMSConsumer) consumer).receive(millis);
      case RECEIVE_NOW:
        return classic
            ? ((MessageConsumer) consumer).receiveNoWait()
            : ((JMSConsumer) consumer).receiveNoWait();
      case RECEIVE_BODY:
        return ((JMSConsumer) consumer).receiveBody(bodyType);
      case RECEIVE_BODY_WITHIN:
        return ((JMSConsumer) consumer).receiveBody(bodyType, millis);
      default:
        return ((JMSConsumer) consumer).receiveBodyNoWait(bodyType);
    }
  }
}
