package sluice.agent.classic.adapter.shape;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import org.apache.activemq.command.ActiveMQBlobMessage;
import org.apache.activemq.command.ActiveMQBytesMessage;
import org.apache.activemq.command.ActiveMQMapMessage;
import org.apache.activemq.command.ActiveMQObjectMessage;
import org.apache.activemq.command.ActiveMQTextMessage;
import org.apache.activemq.command.Message;
import org.apache.activemq.util.ByteSequence;
import org.fusesource.hawtbuf.UTF8Buffer;
import org.jspecify.annotations.Nullable;
import sluice.agent.classic.adapter.AmqpBodies;
import sluice.spi.shape.Bodies;
import sluice.spi.shape.ShapedContent;
import sluice.spi.shape.ShapingRule;
import sluice.spi.shape.ShapingTask;

/** Runs a chain of shapers on a private copy of one message. */
final class MessageShaper implements ShapingTask {

  /** A compressed bytes message starts with its plain length, and so does a text. */
  private static final int LENGTH_BYTES = 4;

  private final Message stored;
  private final ShapingRule rule;
  private final boolean unpacks;

  /** Copies the message. {@code unpacks} is whether the consumer's client undoes compression. */
  MessageShaper(Message shared, ShapingRule rule, boolean unpacks) {
    // A text that another thread encodes just now can seem to have no body, but only once.
    Message first = encodedCopyOf(shared);
    this.stored = first.getContent() != null ? first : encodedCopyOf(shared);
    this.rule = rule;
    this.unpacks = unpacks;
  }

  @Override
  public @Nullable ShapedMessage make() throws Exception {
    Message original = rule.removes() ? decoded() : stored;
    if (AmqpBodies.isEncoded(original) || original instanceof ActiveMQBlobMessage) {
      throw new IOException("the broker keeps its body in a form that it cannot read");
    }
    byte[] plain = plainContent(original);
    Map<String, Object> properties = propertiesOf(original);
    Map<String, Object> brokers = new HashMap<>(properties);
    properties.keySet().removeIf(this::isTheBrokers);
    brokers.keySet().removeAll(properties.keySet());
    ShapedContent after = rule.apply(rule.readsBody() ? bodyOf(original, plain) : null, properties);
    Message result = after.bodyChanged ? encode(original, after.body) : like(original, plain);
    boolean packs =
        original.isCompressed()
            ? after.changed
            : rule.compresses(result instanceof ActiveMQBytesMessage);
    boolean packed = unpacks && packs && pack(result);
    if (!after.changed && !packed) {
      return null;
    }
    brokers.putAll(after.properties);
    return new ShapedMessage(result, brokers, rule);
  }

  @Override
  public @Nullable ShapedMessage fallBack() throws Exception {
    if (!rule.removes()) {
      return null;
    }
    Message original;
    try {
      original = decoded();
    } catch (Exception | LinkageError unreadable) {
      original = stored;
    }
    Map<String, Object> properties = propertiesOf(original);
    boolean removedSome =
        properties.keySet().removeIf(name -> !isTheBrokers(name) && rule.mayRemove(name));
    // An encoded AMQP message has its properties in its body.
    if (rule.removesFromBody() || AmqpBodies.isEncoded(original)) {
      properties.keySet().removeIf(AmqpBodies::describesBody);
      properties.put(ShapingRule.WITHHELD, rule.name());
      byte[] empty = original instanceof ActiveMQObjectMessage ? Bodies.serializedNull() : null;
      return new ShapedMessage(like(original, empty), properties, rule);
    }
    return removedSome ? new ShapedMessage(original.copy(), properties, rule) : null;
  }

  private Message decoded() throws Exception {
    return AmqpBodies.isEncoded(stored) ? encodedCopyOf(AmqpBodies.decode(stored)) : stored;
  }

  private boolean isTheBrokers(String property) {
    return property.startsWith("JMS") && !rule.strips(property);
  }

  /**
   * The message's properties, with the headers that consumers read as properties where the rule
   * strips those.
   */
  private Map<String, Object> propertiesOf(Message original) throws IOException {
    Map<String, Object> properties = withPlainText(original.getProperties());
    if (rule.strips(ShapedMessage.USER) && stored.getUserID() != null) {
      properties.put(ShapedMessage.USER, stored.getUserID());
    }
    if (rule.strips(ShapedMessage.GROUP) && stored.getGroupID() != null) {
      properties.put(ShapedMessage.GROUP, stored.getGroupID());
    }
    return properties;
  }

  private static Message encodedCopyOf(Message shared) {
    Message copy = shared.copy();
    copy.storeContent();
    return copy;
  }

  private static byte @Nullable [] plainContent(Message original) throws IOException {
    ByteSequence content = original.getContent();
    if (content == null) {
      return null;
    }
    Bodies.checkLength(content.length);
    return original.isCompressed()
        ? Bodies.decompress(
            bytesOf(content), original instanceof ActiveMQBytesMessage ? LENGTH_BYTES : 0)
        : bytesOf(content);
  }

  private static @Nullable Object bodyOf(Message original, byte @Nullable [] plain)
      throws Exception {
    if (original instanceof ActiveMQBytesMessage) {
      return plain == null ? new byte[0] : plain;
    }
    if (original instanceof ActiveMQTextMessage) {
      if (plain != null && ByteBuffer.wrap(plain).getInt() > plain.length - LENGTH_BYTES) {
        throw new IOException("its text is damaged");
      }
      return ((ActiveMQTextMessage) like(original, plain)).getText();
    }
    if (original instanceof ActiveMQMapMessage) {
      return withPlainText(((ActiveMQMapMessage) like(original, plain)).getContentMap());
    }
    if (plain != null) {
      throw new IOException("stream and object messages cannot be shaped");
    }
    return null;
  }

  private static Message encode(Message original, @Nullable Object body) throws Exception {
    if (body instanceof byte[]) {
      return like(new ActiveMQBytesMessage(), (byte[]) body);
    }
    if (body instanceof String) {
      ActiveMQTextMessage text = new ActiveMQTextMessage();
      text.setText((String) body);
      text.storeContentAndClear();
      return text;
    }
    if (body instanceof Map) {
      ActiveMQMapMessage map = new ActiveMQMapMessage();
      for (Map.Entry<?, ?> entry : ((Map<?, ?>) body).entrySet()) {
        map.setObject((String) entry.getKey(), entry.getValue());
      }
      map.storeContentAndClear();
      return map;
    }
    return like(original, null);
  }

  private static boolean pack(Message message) throws IOException {
    ByteSequence content = message.getContent();
    byte[] packed = content == null ? null : Bodies.compress(bytesOf(content));
    if (content == null || packed == null) {
      return false;
    }
    message.setContent(
        new ByteSequence(
            message instanceof ActiveMQBytesMessage
                ? ByteBuffer.allocate(LENGTH_BYTES + packed.length)
                    .putInt(content.length)
                    .put(packed)
                    .array()
                : packed));
    message.setCompressed(true);
    return true;
  }

  private static Message like(Message kind, byte @Nullable [] content)
      throws ReflectiveOperationException {
    Message message = kind.getClass().getConstructor().newInstance();
    message.setContent(content == null ? null : new ByteSequence(content));
    return message;
  }

  private static byte[] bytesOf(ByteSequence content) {
    return Arrays.copyOfRange(content.data, content.offset, content.offset + content.length);
  }

  private static Map<String, Object> withPlainText(Map<String, Object> values) {
    Map<String, Object> plain = new LinkedHashMap<>();
    values.forEach(
        (name, value) -> plain.put(name, value instanceof UTF8Buffer ? value.toString() : value));
    return plain;
  }
}
