package sluice.agent.jms.adapter;

import java.io.ByteArrayInputStream;
import java.util.Objects;
import javax.jms.BytesMessage;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.spi.application.Endpoint;
import sluice.spi.message.Address;
import sluice.spi.message.BodyField;

/**
 * A message that an application has received or browsed, or the bare body of one, as the gates see
 * it.
 */
final class IncomingMessage extends MessageFields {
  private final boolean isForBean;

  private IncomingMessage(
      @Nullable ThreadState caller, Endpoint consumer, Object payload, boolean isForBean) {
    super(consumer, addressOf(sentTo(caller, payload), consumer.source()), payload);
    this.isForBean = isForBean;
  }

  /** A message that a resource adapter delivers to a message-driven bean. */
  static IncomingMessage forBean(@Nullable ThreadState caller, Endpoint consumer, Object message) {
    return new IncomingMessage(caller, consumer, message, true);
  }

  /** Null after a fault. */
  static @Nullable IncomingMessage of(ThreadState caller, Endpoint consumer, Object payload) {
    try {
      return new IncomingMessage(caller, consumer, payload, false);
    } catch (RuntimeException | Error fault) {
      RuntimeAccess.LOG.fault("pacing a listener", fault);
      return null;
    }
  }

  private static @Nullable Address sentTo(@Nullable ThreadState caller, Object payload) {
    try {
      Destination destination =
          payload instanceof Message ? ((Message) payload).getJMSDestination() : null;
      return destination == null ? null : DestinationNames.of(destination, caller);
    } catch (JMSException | RuntimeException | IncompatibleClassChangeError refused) {
      return null;
    }
  }

  /** A consumer's own queue counts too, as with a virtual topic. */
  private static Address addressOf(@Nullable Address sentTo, @Nullable Address source) {
    if (sentTo == null) {
      return source == null ? Endpoint.NO_ADDRESS : source;
    }
    return source != null
            && source.isPlain(Address.Kind.QUEUE, source.name)
            && !source.name.equals(sentTo.name)
        ? sentTo.through(source.name)
        : sentTo;
  }

  /** A received bytes message is read-only, and the application has not begun to read it. */
  @Override
  public BodyField.@Nullable Body openBody() throws JMSException {
    if (!(message instanceof BytesMessage)) {
      return super.openBody();
    }
    BytesMessage bytes = (BytesMessage) message;
    byte[] start = new byte[(int) Math.min(bytes.getBodyLength(), BodyField.MOST_BYTES)];
    try {
      bytes.readBytes(start);
    } finally {
      bytes.reset();
    }
    return new BodyField.Body(new ByteArrayInputStream(start), null);
  }

  @Override
  public int priority() {
    try {
      return message == null ? Message.DEFAULT_PRIORITY : message.getJMSPriority();
    } catch (JMSException | RuntimeException | IncompatibleClassChangeError refused) {
      return Message.DEFAULT_PRIORITY;
    }
  }

  @Override
  public boolean persistent() {
    return message == null
        || !Objects.equals(orNull(message::getJMSDeliveryMode), DeliveryMode.NON_PERSISTENT);
  }

  @Override
  public long sentMillis() {
    try {
      return message == null ? 0 : message.getJMSTimestamp();
    } catch (JMSException | RuntimeException refused) {
      return 0;
    }
  }

  /**
   * True in the standard session modes, where the next acknowledgement covers a dropped message. A
   * resource adapter acknowledges one as it would after the bean.
   */
  @Override
  public boolean mayBeDropped() {
    Session session = (Session) endpoint().session();
    Integer mode = session == null ? null : orNull(session::getAcknowledgeMode);
    return isForBean
        || (mode != null
            && mode >= Session.SESSION_TRANSACTED
            && mode <= Session.DUPS_OK_ACKNOWLEDGE);
  }
}
