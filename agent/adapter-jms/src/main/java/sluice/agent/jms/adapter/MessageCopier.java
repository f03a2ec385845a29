package sluice.agent.jms.adapter;

import java.util.Enumeration;
import javax.jms.BytesMessage;
import javax.jms.JMSException;
import javax.jms.MapMessage;
import javax.jms.Message;
import javax.jms.ObjectMessage;
import javax.jms.Session;
import javax.jms.StreamMessage;
import javax.jms.TextMessage;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.OptionalMembers;

/**
 * Copies a JMS message, and leaves the original in the state that the provider's own send would.
 */
final class MessageCopier {
  private MessageCopier() {}

  /** Null if it cannot be done without loss. */
  static @Nullable Message of(Message original, Session session) throws JMSException {
    // A copy of a blob would read the sender's file or stream later.
    if (original.getClass().getName().endsWith("BlobMessage")) {
      return null;
    }
    Message own = byProvider(original);
    if (own != null) {
      return own;
    }
    // JMS cannot tell in which form a correlation id was set.
    if (original.getJMSCorrelationID() != null
        || MessageFields.orNull(original::getJMSCorrelationIDAsBytes) != null) {
      return null;
    }
    if (isStreamed(original)) {
      return null;
    }
    Message copy = withBodyOf(original, session, isResetBySend(original));
    if (copy == null || copy.getClass() != original.getClass()) {
      return null;
    }
    if (original.getJMSType() != null) {
      copy.setJMSType(original.getJMSType());
    }
    for (Enumeration<?> names = original.getPropertyNames(); names.hasMoreElements(); ) {
      String name = (String) names.nextElement();
      if (!name.equals("JMSXDeliveryCount")) {
        copy.setObjectProperty(name, original.getObjectProperty(name));
      }
    }
    return copy;
  }

  /**
   * The message or a copy, ready to be read from its start. Null if that would change it for its
   * sender.
   */
  static @Nullable BytesMessage readable(BytesMessage original) throws JMSException {
    BytesMessage copy = (BytesMessage) byProvider(original);
    if (copy == null && (!isResetBySend(original) || isStreamed(original))) {
      return null;
    }
    BytesMessage readable = copy != null ? copy : original;
    readable.reset();
    return readable;
  }

  private static @Nullable Message byProvider(Message original) {
    if (original.getClass().getName().startsWith("org.apache.qpid.jms.")) {
      OptionalMembers.read(original, "reset()");
    } else if (!MessageCompressor.isClassic(original)) {
      return null;
    }
    return (Message) OptionalMembers.read(original, "copy()");
  }

  /**
   * Whether a send makes the body read-only, as Artemis does. Others may let the sender go on
   * writing.
   */
  private static boolean isResetBySend(Message message) {
    return MessageCompressor.isArtemis(message);
  }

  private static boolean isStreamed(Message message) {
    return isResetBySend(message)
        && OptionalMembers.read(message, "message", "getBodyInputStream()") != null;
  }

  private static @Nullable Message withBodyOf(Message original, Session session, boolean mayReset)
      throws JMSException {
    if (original instanceof TextMessage) {
      return session.createTextMessage(((TextMessage) original).getText());
    }
    if (original instanceof MapMessage) {
      return ofMap((MapMessage) original, session.createMapMessage());
    }
    if (original instanceof BytesMessage) {
      return mayReset ? ofBytes((BytesMessage) original, session.createBytesMessage()) : null;
    }
    // Reading an object would run its code, and reading a stream depends on how it was written.
    return original instanceof StreamMessage || original instanceof ObjectMessage
        ? null
        : session.createMessage();
  }

  private static Message ofMap(MapMessage original, MapMessage copy) throws JMSException {
    for (Enumeration<?> names = original.getMapNames(); names.hasMoreElements(); ) {
      String name = (String) names.nextElement();
      Object value = original.getObject(name);
      copy.setObject(name, value instanceof byte[] ? ((byte[]) value).clone() : value);
    }
    return copy;
  }

  private static Message ofBytes(BytesMessage original, BytesMessage copy) throws JMSException {
    original.reset();
    byte[] body = new byte[Math.toIntExact(original.getBodyLength())];
    original.readBytes(body);
    original.reset();
    copy.writeBytes(body);
    return copy;
  }
}
