package sluice.agent.jms.adapter;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import javax.jms.JMSConsumer;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.Session;
import javax.jms.XASession;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.agent.reflect.OptionalMembers;
import sluice.spi.application.Endpoint;
import sluice.spi.application.ReceiveReservation;
import sluice.spi.message.Operation;

/**
 * Carries out one intercepted {@code receive}, and gates the message that it returns. That becomes
 * the thread's current message. A message is held only while the broker would still redeliver it
 * after a crash:
 *
 * <ul>
 *   <li>after the provider's receive, if the application acknowledges or commits by itself;
 *   <li>else inside it, where the provider gives notice before it acknowledges;
 *   <li>else not at all, and the thread waits before the receive: see {@link ReceiveReservation}.
 * </ul>
 */
final class ReceiveCalls {
  /** How long a receive may look for a message while it keeps a reservation from others. */
  private static final long RESERVED_MILLIS = 10;

  private static final long NO_TIMEOUT = 0;
  private static final long NO_WAIT = -1;

  private final ThreadState caller;
  private final Object consumer;
  private final @Nullable Class<?> bodyType;
  private final Endpoint endpoint;
  private final boolean nested;
  private boolean gated;
  private boolean dropped;
  private boolean interrupted;

  private ReceiveCalls(ThreadState caller, Object consumer, @Nullable Class<?> bodyType) {
    this.caller = caller;
    this.consumer = consumer;
    this.bodyType = bodyType;
    this.endpoint = EndpointResolver.of(consumer);
    this.nested = caller.handlerGate.nests(endpoint);
  }

  static @Nullable Object receive(
      ThreadState caller,
      JmsMethod method,
      Object consumer,
      @Nullable Class<?> bodyType,
      long millis)
      throws JMSException {
    if (caller.awaitsInnerMessage) {
      caller.awaitsInnerMessage = false;
      caller.innerMessage = make(method, consumer, bodyType, millis);
      return caller.innerMessage;
    }
    long since = System.nanoTime();
    for (long left = millis; ; left = millisLeft(millis, since)) {
      ReceiveCalls receive = new ReceiveCalls(caller, consumer, bodyType);
      Object result = receive.run(method, left);
      if (!receive.dropped) {
        return result;
      }
    }
  }

  private @Nullable Object run(JmsMethod method, long millis) throws JMSException {
    caller.setInProvider(true);
    try {
      ReceiveReservation reservation = caller.handlerGate.reserve(endpoint);
      return reservation == null
          ? take(method, millis, null)
          : waitAndTake(method, millis, reservation);
    } finally {
      caller.thread.endReceipt();
      caller.setInProvider(false);
      if (nested && !gated) {
        caller.handlerGate.resume(false);
      }
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  private @Nullable Object waitAndTake(
      JmsMethod method, long millis, ReceiveReservation reservation) throws JMSException {
    long since = System.nanoTime();
    long timeout =
        method == JmsMethod.RECEIVE_NOW || method == JmsMethod.RECEIVE_BODY_NOW ? NO_WAIT : millis;
    boolean isBrief = timeout != NO_TIMEOUT && timeout <= RESERVED_MILLIS;
    try {
      if (!reservation.await(
          nested,
          timeout == NO_TIMEOUT ? Long.MAX_VALUE : MILLISECONDS.toNanos(Math.max(0, timeout)))) {
        return null;
      }
      JmsMethod timed = bodyType == null ? JmsMethod.RECEIVE_WITHIN : JmsMethod.RECEIVE_BODY_WITHIN;
      Object result =
          isBrief ? take(method, millis, reservation) : take(timed, RESERVED_MILLIS, reservation);
      if (gated) {
        return result;
      }
    } finally {
      reservation.release();
    }
    reservation.noteIdle();
    try {
      return isBrief ? null : take(method, millisLeft(millis, since), null);
    } catch (JMSException | RuntimeException failure) {
      // JMS 1.1 lacks the unchecked class, so it cannot be named here.
      if (failure instanceof javax.jms.IllegalStateException
          || failure.getClass().getSimpleName().equals("IllegalStateRuntimeException")) {
        return null; // For the application this is one receive, which a close ends with null.
      }
      throw failure;
    }
  }

  private @Nullable Object take(
      JmsMethod method, long millis, @Nullable ReceiveReservation reservation) throws JMSException {
    boolean acknowledges = acknowledgesOnReceive();
    caller.awaitsInnerMessage = bodyType != null;
    // Outside a transaction, an XA session may acknowledge whatever its mode says.
    caller.onDequeue =
        acknowledges || endpoint.session() instanceof XASession ? this::gateDequeued : null;
    try {
      Object result = make(method, consumer, bodyType, millis);
      Object received = caller.innerMessage != null ? caller.innerMessage : result;
      caller.awaitsInnerMessage = false;
      if (received != null && !gated) {
        if (reservation != null) {
          reservation.refund();
        }
        gate(received, acknowledges);
      }
      if (received != null && !nested && caller.thread.isLimited()) {
        // What the receive returns may be a copy of the message that passed the gate.
        ChargedMessages.add(received);
      }
      return result;
    } catch (JMSException | RuntimeException failure) {
      if (gated && !nested) {
        caller.thread.finish();
      }
      throw failure;
    } finally {
      caller.onDequeue = null;
      caller.awaitsInnerMessage = false;
      caller.innerMessage = null;
    }
  }

  /** Gates a message inside the provider's receive, given the message or its envelope. */
  private void gateDequeued(Object dequeued) {
    caller.onDequeue = null;
    Object message =
        dequeued instanceof Message ? dequeued : OptionalMembers.read(dequeued, "getMessage()");
    if (message != null
        && message.getClass().getName().startsWith("org.apache.activemq.command.")) {
      // Reading changes a message of Classic's, which an embedded broker may share.
      message = OptionalMembers.read(message, "copy()");
    }
    if (message instanceof Message) {
      gate(message, false);
      // An interrupt could fail the receive after its acknowledgement has left.
      interrupted = Thread.interrupted();
    }
  }

  private void gate(Object received, boolean isAcknowledged) {
    gated = true;
    IncomingMessage incoming = IncomingMessage.of(caller, endpoint, received);
    caller.thread.beginReceipt(endpoint, isAcknowledged);
    if (incoming != null && nested) {
      caller.handlerGate.pass(Operation.SUBSCRIBE, incoming);
    } else if (incoming != null) {
      dropped = !caller.handlerGate.enter(incoming, true);
    }
    if (nested) {
      caller.handlerGate.resume(true);
    }
  }

  /**
   * Whether the provider acknowledges a message within {@code receive}; true if that is not known.
   */
  private boolean acknowledgesOnReceive() {
    Session session = (Session) endpoint.session();
    Integer mode = session == null ? null : MessageFields.orNull(session::getAcknowledgeMode);
    return mode == null
        || (mode != Session.SESSION_TRANSACTED && mode != Session.CLIENT_ACKNOWLEDGE);
  }

  private static long millisLeft(long millis, long sinceNanos) {
    return millis <= 0
        ? millis
        : Math.max(1, millis - NANOSECONDS.toMillis(System.nanoTime() - sinceNanos));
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
