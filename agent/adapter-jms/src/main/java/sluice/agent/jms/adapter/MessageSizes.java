package sluice.agent.jms.adapter;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.ObjectOutputStream;
import java.util.Collection;
import java.util.Enumeration;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.jms.BytesMessage;
import javax.jms.JMSException;
import javax.jms.MapMessage;
import javax.jms.Message;
import javax.jms.ObjectMessage;
import javax.jms.StreamMessage;
import javax.jms.TextMessage;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.OptionalMembers;

/**
 * Measures a message without changing it. JMS can do that for text and maps. Bytes and streams that
 * are being written can only be read after a reset, and an object only by building it again, so for
 * those this looks at the provider's buffer.
 */
final class MessageSizes {
  /**
   * The paths of fields and getters that can lead to a body, by the provider's package. The first
   * that holds anything counts.
   */
  private static final Map<String, String[][]> BODIES = new LinkedHashMap<>();

  /** The paths to a body by message class; none for an unknown provider. */
  private static final ClassValue<String[][]> PLACES =
      new ClassValue<String[][]>() {
        @Override
        protected String[][] computeValue(Class<?> type) {
          return BODIES.entrySet().stream()
              .filter(provider -> type.getName().startsWith(provider.getKey()))
              .map(Map.Entry::getValue)
              .findFirst()
              .orElse(new String[0][]);
        }
      };

  private static final int WRAPPERS = 3;

  static {
    BODIES.put(
        "org.apache.activemq.command.",
        new String[][] {{"bytesOut", "size()"}, {"content", "length"}});
    BODIES.put(
        "org.apache.activemq.artemis.jms.",
        new String[][] {
          {"data"},
          {"bodyLength"},
          {"message", "writableBuffer", "readableBytes()"},
          {"message", "getBodySize()"}
        });
    BODIES.put(
        "org.apache.qpid.jms.",
        new String[][] {
          {"facade", "bytesOut", "writtenBytes()"},
          {"facade", "list"},
          {"facade", "body", "getValue()", "getLength()"}
        });
    BODIES.put(
        "com.ibm.msg.client.",
        new String[][] {
          {"writeByteStream"},
          {"dataBuffer"},
          {"providerStreamMessage", "stream"},
          {"providerObjectMessage", "objBytes"},
          {"getBodyLength()"}
        });
  }

  private MessageSizes() {}

  static long ofBody(Message message) {
    try {
      if (message instanceof TextMessage) {
        return ofValue(((TextMessage) message).getText());
      }
      if (message instanceof MapMessage) {
        return ofEntries(((MapMessage) message).getMapNames(), message, true);
      }
      return message instanceof BytesMessage
              || message instanceof StreamMessage
              || message instanceof ObjectMessage
          ? ofOpaqueBody(message)
          : 0;
    } catch (JMSException | RuntimeException | IncompatibleClassChangeError refused) {
      return 0;
    }
  }

  /**
   * The size of a body that a {@code JMSProducer} takes or {@code receiveBody} returns. An object
   * is serialized to be measured.
   */
  static long ofBareBody(@Nullable Object body) {
    if (body == null || body instanceof String || body instanceof byte[] || body instanceof Map) {
      return ofValue(body);
    }
    ByteArrayOutputStream serialized = new ByteArrayOutputStream();
    try (ObjectOutputStream out = new ObjectOutputStream(serialized)) {
      out.writeObject(body);
    } catch (IOException | RuntimeException providerWillSay) {
      return 0;
    }
    return serialized.size();
  }

  static long ofProperties(Message message) {
    try {
      return ofEntries(message.getPropertyNames(), message, false);
    } catch (JMSException | RuntimeException | IncompatibleClassChangeError refused) {
      return 0;
    }
  }

  /** Providers list some properties of their own that nobody set. */
  static boolean isSetBySenders(String property) {
    return !property.startsWith("JMSX") || property.startsWith("JMSXGroup");
  }

  /** Text counts as UTF-8. */
  static long ofValue(@Nullable Object value) {
    if (value instanceof String) {
      return ofText((String) value);
    }
    if (value instanceof byte[]) {
      return ((byte[]) value).length;
    }
    if (value instanceof Map) {
      return ofValue(((Map<?, ?>) value).keySet()) + ofValue(((Map<?, ?>) value).values());
    }
    if (value instanceof Collection) {
      return ((Collection<?>) value).stream().mapToLong(MessageSizes::ofValue).sum();
    }
    if (value instanceof ByteArrayOutputStream) {
      return ((ByteArrayOutputStream) value).size();
    }
    if (value == null || value instanceof Boolean || value instanceof Byte) {
      return value == null ? 0 : 1;
    }
    if (value instanceof Short || value instanceof Character) {
      return 2;
    }
    if (value instanceof Integer || value instanceof Float) {
      return 4;
    }
    Object length = value instanceof Number ? null : OptionalMembers.read(value, "getLength()");
    return length instanceof Number ? ((Number) length).longValue() : 8;
  }

  private static long ofText(String text) {
    long bytes = text.length();
    for (int i = 0; i < text.length(); i++) {
      char c = text.charAt(i);
      bytes += c < 0x80 ? 0 : c < 0x800 || Character.isSurrogate(c) ? 1 : 2;
    }
    return bytes;
  }

  private static long ofEntries(Enumeration<?> names, Message message, boolean ofBody)
      throws JMSException {
    long bytes = 0;
    while (names.hasMoreElements()) {
      String name = (String) names.nextElement();
      if (ofBody || isSetBySenders(name)) {
        bytes +=
            ofText(name)
                + ofValue(
                    ofBody
                        ? ((MapMessage) message).getObject(name)
                        : message.getObjectProperty(name));
      }
    }
    return bytes;
  }

  private static long ofOpaqueBody(Message outermost) {
    Message message = outermost;
    for (int depth = 0; message != null && depth < WRAPPERS; depth++) {
      String[][] places = PLACES.get(message.getClass());
      if (places.length > 0) {
        return ofKnownBody(message, places);
      }
      Message wrapped = null;
      long largest = -1;
      for (Object value : OptionalMembers.references(message)) {
        wrapped = value instanceof Message ? (Message) value : wrapped;
        if (value instanceof byte[] || value instanceof ByteArrayOutputStream) {
          largest = Math.max(largest, ofValue(value));
        }
      }
      if (wrapped == null && largest >= 0) {
        return largest;
      }
      message = wrapped;
    }
    Long readable =
        outermost instanceof BytesMessage
            ? MessageFields.orNull(((BytesMessage) outermost)::getBodyLength)
            : null;
    if (readable == null) {
      RuntimeAccess.LOG.once(
          "size " + outermost.getClass().getName(),
          "the body of a "
              + outermost.getClass().getName()
              + " cannot be measured, so only its properties count as bytes");
    }
    return readable == null ? 0 : readable;
  }

  private static long ofKnownBody(Message message, String[][] places) {
    for (String[] path : places) {
      Object found = OptionalMembers.read(message, path);
      long bytes = found instanceof Number ? ((Number) found).longValue() : ofValue(found);
      if (bytes > 0) {
        return bytes;
      }
    }
    return 0;
  }
}
