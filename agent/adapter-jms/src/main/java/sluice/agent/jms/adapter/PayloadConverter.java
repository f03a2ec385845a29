package sluice.agent.jms.adapter;

import java.io.IOException;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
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
import sluice.spi.shape.Bodies;
import sluice.spi.shape.ShapedContent;

/**
 * Converts a JMS message to the payload that shapers work on, and a payload back to a message with
 * the original's headers.
 */
final class PayloadConverter {
  private PayloadConverter() {}

  /** The properties that a sender can set. */
  static Map<String, Object> propertiesOf(Message message) throws JMSException {
    Map<String, Object> properties = new LinkedHashMap<>();
    for (Enumeration<?> names = message.getPropertyNames(); names.hasMoreElements(); ) {
      String name = (String) names.nextElement();
      if (MessageSizes.isSetBySenders(name)) {
        properties.put(name, message.getObjectProperty(name));
      }
    }
    return properties;
  }

  static Message toMessage(ShapedContent content, Message original, Session session)
      throws JMSException {
    Message message = withBody(content.body, original, session);
    for (Map.Entry<String, Object> property : content.properties.entrySet()) {
      message.setObjectProperty(property.getKey(), property.getValue());
    }
    String correlation = MessageFields.orNull(original::getJMSCorrelationID);
    // Artemis also answers with text for an id that was set as bytes.
    if (correlation != null
        && !(OptionalMembers.read(original, "message", "getCorrelationID()") instanceof byte[])) {
      message.setJMSCorrelationID(correlation);
    } else if (MessageFields.orNull(original::getJMSCorrelationIDAsBytes) != null) {
      message.setJMSCorrelationIDAsBytes(original.getJMSCorrelationIDAsBytes());
    }
    if (original.getJMSType() != null) {
      message.setJMSType(original.getJMSType());
    }
    if (original.getJMSReplyTo() != null) {
      message.setJMSReplyTo(original.getJMSReplyTo());
    }
    return message;
  }

  /**
   * Creates a message with this body. A null body gives a text message if the original is one, and
   * otherwise a plain message.
   */
  static Message withBody(@Nullable Object body, @Nullable Message original, Session session)
      throws JMSException {
    if (body instanceof String || (body == null && original instanceof TextMessage)) {
      return session.createTextMessage((String) body);
    }
    if (body instanceof byte[]) {
      BytesMessage bytes = session.createBytesMessage();
      bytes.writeBytes((byte[]) body);
      return bytes;
    }
    if (body instanceof Map) {
      MapMessage map = session.createMapMessage();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) body).entrySet()) {
        map.setObject((String) entry.getKey(), entry.getValue());
      }
      return map;
    }
    return session.createMessage();
  }

  /** Leaves the message as a send would. Throws with the reason if its body cannot be read. */
  static @Nullable Object bodyOf(Message message) throws JMSException, IOException {
    if (message instanceof TextMessage) {
      return ((TextMessage) message).getText();
    }
    if (message instanceof BytesMessage) {
      return bytesOf((BytesMessage) message);
    }
    if (message instanceof MapMessage) {
      Map<String, @Nullable Object> entries = new LinkedHashMap<>();
      for (Enumeration<?> names = ((MapMessage) message).getMapNames(); names.hasMoreElements(); ) {
        String name = (String) names.nextElement();
        entries.put(name, ((MapMessage) message).getObject(name));
      }
      return entries;
    }
    if (message instanceof StreamMessage || message instanceof ObjectMessage) {
      throw new IOException("stream and object messages cannot be shaped");
    }
    return null;
  }

  private static byte[] bytesOf(BytesMessage original) throws JMSException, IOException {
    BytesMessage readable = MessageCopier.readable(original);
    if (readable == null) {
      throw new IOException("its provider does not let its bytes be read before the send");
    }
    Bodies.checkLength(readable.getBodyLength());
    byte[] body = new byte[(int) readable.getBodyLength()];
    int read = body.length == 0 ? 0 : readable.readBytes(body);
    readable.reset();
    if (read != body.length) {
      throw new IOException("its provider gave only a part of its bytes");
    }
    return body;
  }
}
