package sluice.agent.jms.adapter;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.ExecutionException;
import javax.jms.Connection;
import javax.jms.DeliveryMode;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.agent.jms.ThreadStates;
import sluice.spi.application.BackgroundSender;
import sluice.spi.application.GatedMessage;
import sluice.spi.application.SendRefusal;
import sluice.spi.application.SendSettings;
import sluice.spi.host.Printable;

/**
 * Makes sends in the background, by passing them to their connection's outbox. A broker need not
 * keep order between two sessions, so a message that cannot be copied, or whose sender may need its
 * id, goes through the outbox too, while the sender waits.
 */
final class AsyncSends implements BackgroundSender {
  private static final int HIGHEST_PRIORITY = 9;

  private final ThreadStates threads;
  private final Session session;
  private final MessageProducer producer;
  private long deliveryDelay;

  private AsyncSends(ThreadStates threads, Connection connection) throws JMSException {
    this.threads = threads;
    session = connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
    try {
      producer = session.createProducer(null);
    } catch (JMSException | RuntimeException refused) {
      session.close();
      throw refused;
    }
  }

  private static @Nullable AsyncSends open(ThreadStates threads, Connection connection) {
    try {
      return new AsyncSends(threads, connection);
    } catch (JMSException | RuntimeException refused) {
      RuntimeAccess.LOG.once(
          "async session",
          "a connection gave no session for async sends, so its senders make their own: "
              + refused);
      return null;
    }
  }

  /** The send's own session, if the message may go on another; else null. */
  static @Nullable Session sessionToLeave(OutgoingMessage message) {
    Session own = (Session) message.endpoint().session();
    if (own == null || message.persistent() || TransactionDetector.isDeclared(own)) {
      return null;
    }
    if (message.endpoint().isPlain() && TransactionDetector.isRuledOut(own)) {
      return own;
    }
    String type = own.getClass().getName();
    RuntimeAccess.LOG.leftAlone(
        "async " + type,
        "sends on a "
            + type
            + " are not made in the background, as to "
            + Printable.quoted(message.address().name)
            + ": a container's transaction or a wrapper may have a part in them");
    return null;
  }

  /**
   * Passes the send to an outbox. Returns false if the caller must make the send itself.
   *
   * @param delay the delivery delay, or null if the provider has none
   */
  static boolean handOff(
      ThreadState caller, OutgoingMessage message, @Nullable Long delay, SendSettings settings)
      throws SendRefusal, JMSException {
    Connection connection = (Connection) message.endpoint().connection();
    Session own = sessionToLeave(message);
    if (connection == null || own == null) {
      return false;
    }
    Message original = requireNonNull(message.message);
    Message copy =
        mayGoUnawaited(message)
            ? MessageFields.orNull(() -> MessageCopier.of(original, own))
            : null;
    Deferred deferred =
        new Deferred(message, copy != null ? copy : original, delay == null ? 0 : delay);
    try {
      if (!caller.sendGate.handOff(
          deferred, settings, copy == null, () -> open(caller.threads, connection))) {
        return false;
      }
    } catch (ExecutionException failed) {
      Throwable failure = requireNonNull(failed.getCause());
      throw failure instanceof JMSException ? (JMSException) failure : new Unchecked(failure);
    }
    if (copy != null) {
      MessageFields.orNull(() -> stamp(original, message, settings, delay == null ? 0 : delay));
    }
    return true;
  }

  @Override
  public void send(GatedMessage queued, @Nullable SendSettings settings, long agedNanos)
      throws JMSException {
    threads.current().setInProvider(true);
    Deferred message = (Deferred) queued;
    if (message.delay != deliveryDelay) {
      producer.setDeliveryDelay(message.delay);
      deliveryDelay = message.delay;
    }
    // One that has outlived its time is still sent, for the provider to expire in its own way.
    long left =
        message.timeToLive <= 0
            ? message.timeToLive
            : Math.max(1, message.timeToLive - NANOSECONDS.toMillis(agedNanos));
    producer.send(
        message.destination,
        message.message,
        DeliveryMode.NON_PERSISTENT,
        priorityOf(message, settings),
        left);
  }

  @Override
  public void close() throws JMSException {
    threads.current().setInProvider(true);
    session.close();
  }

  /**
   * Whether the sender may go on without waiting for the send. A request's sender may need its id,
   * and a send that the provider will refuse must fail in its sender.
   */
  private static boolean mayGoUnawaited(OutgoingMessage message) {
    return message.replyTo() == null
        && !message.address().isTemporary()
        && message.priority() >= 0
        && message.priority() <= HIGHEST_PRIORITY
        && message.timeToLive >= 0;
  }

  /** Sets the headers that a send would have, except for the id. */
  private static Message stamp(
      Message original, OutgoingMessage sent, SendSettings settings, long delay)
      throws JMSException {
    long now = System.currentTimeMillis();
    original.setJMSDestination(sent.destination);
    original.setJMSDeliveryMode(DeliveryMode.NON_PERSISTENT);
    original.setJMSPriority(priorityOf(sent, settings));
    original.setJMSTimestamp(now);
    original.setJMSExpiration(sent.timeToLive == 0 ? 0 : now + sent.timeToLive);
    // Last, since JMS 1.1 has none. Artemis sets none without a delay, and would schedule the
    // message's next send by it.
    if (delay > 0 || !MessageCompressor.isArtemis(original)) {
      original.setJMSDeliveryTime(now + delay);
    }
    return original;
  }

  private static int priorityOf(OutgoingMessage message, @Nullable SendSettings settings) {
    return settings != null && settings.setsJmsPriority()
        ? settings.importance()
        : message.priority();
  }

  /** Carries what the provider threw past the code that would take it for a fault of Sluice's. */
  static final class Unchecked extends JMSException {
    private final Throwable thrown;

    Unchecked(Throwable thrown) {
      super(thrown.toString());
      this.thrown = thrown;
    }

    RuntimeException unwrap() {
      if (thrown instanceof Error) {
        throw (Error) thrown;
      }
      return thrown instanceof RuntimeException
          ? (RuntimeException) thrown
          : new RuntimeException(thrown);
    }
  }

  private static final class Deferred extends OutgoingMessage {
    final long delay;

    Deferred(OutgoingMessage send, Message message, long delay) {
      super(send, message);
      this.delay = delay;
    }
  }
}
