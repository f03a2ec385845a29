package sluice.agent.jms.adapter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import javax.jms.Connection;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageProducer;
import javax.jms.Session;
import javax.jms.XASession;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.gate.Caller;
import sluice.agent.jms.gate.Outbox;
import sluice.agent.jms.gate.Refusal;
import sluice.agent.jms.gate.SendGate;
import sluice.enforcement.Choice;
import sluice.policy.model.Importance;

/**
 * Hands a send to its connection's outbox, if nothing that the sender could rely on is lost by
 * that.
 */
final class HandOffs implements Outbox.Courier {
  private final Session session;
  private final MessageProducer producer;

  private HandOffs(Connection connection) throws JMSException {
    session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    producer = session.createProducer(null);
  }

  /** False if the caller must make the send. */
  static boolean handOff(Caller caller, Send send, Outgoing message, Choice choice) throws Refusal {
    Connection connection = (Connection) message.endpoint().connection();
    Session own = (Session) message.endpoint().session();
    Message original = requireNonNull(message.message);
    Message copy =
        connection == null || own == null
            ? null
            : MessageFields.orNull(
                () -> mayGoLater(send, message, own) ? Copies.of(original, own) : null);
    if (copy == null
        || !SendGate.handOff(
            caller,
            choice,
            new Outbox.Parcel(new Outgoing(message, copy)),
            () -> MessageFields.orNull(() -> new HandOffs(requireNonNull(connection))))) {
      return false;
    }
    MessageFields.orNull(() -> stamp(original, message, choice));
    return true;
  }

  @Override
  public void send(Outbox.Parcel parcel, @Nullable Choice choice) throws JMSException {
    Outgoing copy = (Outgoing) parcel.message;
    // One that has outlived its time is still sent, for the provider to expire in its own way.
    long left =
        copy.timeToLive == 0
            ? 0
            : Math.max(
                1, copy.timeToLive - NANOSECONDS.toMillis(System.nanoTime() - parcel.sinceNanos));
    producer.send(
        copy.destination,
        copy.message,
        DeliveryMode.NON_PERSISTENT,
        priorityOf(copy, choice),
        left);
  }

  @Override
  public void close() throws JMSException {
    session.close();
  }

  /**
   * A request's sender may need its message id, and a group keeps its order whatever the
   * importance.
   */
  private static boolean mayGoLater(Send send, Outgoing message, Session own) throws JMSException {
    Destination fixed = send.producer.getDestination();
    Long delay = MessageFields.orNull(() -> send.producer.getDeliveryDelay());
    return !message.persistent()
        && send.listener == null
        && (fixed == null || send.destination == null || fixed.equals(send.destination))
        && message.priority() >= 0
        && message.priority() <= Importance.HIGHEST
        && message.timeToLive >= 0
        && (delay == null || delay == 0)
        && !(own instanceof XASession)
        && !own.getTransacted()
        && !message.address().isTemporary()
        && message.replyTo() == null
        && message.field("JMSXGroupID") == null;
  }

  /** Sets the headers that a send would have, except for the id. */
  private static Message stamp(Message original, Outgoing sent, Choice choice) throws JMSException {
    long now = System.currentTimeMillis();
    original.setJMSDestination(sent.destination);
    original.setJMSDeliveryMode(DeliveryMode.NON_PERSISTENT);
    original.setJMSPriority(priorityOf(sent, choice));
    original.setJMSTimestamp(now);
    original.setJMSExpiration(sent.timeToLive == 0 ? 0 : now + sent.timeToLive);
    return original;
  }

  private static int priorityOf(Outgoing message, @Nullable Choice choice) {
    return choice != null && choice.setsJmsPriority() ? choice.importance : message.priority();
  }
}
