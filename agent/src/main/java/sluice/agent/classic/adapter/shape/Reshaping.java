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
import org.apache.activemq.command.ActiveMQTextMessage;
import org.apache.activemq.command.Message;
import org.apache.activemq.util.ByteSequence;
import org.fusesource.hawtbuf.UTF8Buffer;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Chains;
import sluice.agent.shape.Versions;
import sluice.shaping.Chain;
import sluice.shaping.Zlib;
import sluice.shaping.spi.Payload;

/** Runs a chain on a private copy of one message. */
public final class Reshaping implements Versions.Work<Shaped> {
  public static final Versions<Shaped> VERSIONS = new Versions<>();

  /** A compressed bytes message starts with its plain length, and so does a text. */
  private static final int LENGTH_BYTES = 4;

  private final Message original;
  private final Chain chain;
  private final boolean unpacks;

  /** Takes whether the consumer's client undoes compression. */
  public Reshaping(Message shared, Chain chain, boolean unpacks) {
    // A text that another thread encodes just now can seem to have no body, but only once.
    Message first = encodedCopyOf(shared);
    this.original = first.getContent() != null ? first : encodedCopyOf(shared);
    this.chain = chain;
    this.unpacks = unpacks;
  }

  @Override
  public @Nullable Shaped make() throws Exception {
    if (Boolean.TRUE.equals(original.getProperty("JMS_AMQP_NATIVE"))
        || original instanceof ActiveMQBlobMessage) {
      throw new IOException("the broker keeps its body in a form that it cannot read");
    }
    byte[] plain = plainContent();
    Map<String, Object> properties = withPlainText(original.getProperties());
    Map<String, Object> brokers = new HashMap<>(properties);
    properties.keySet().removeIf(name -> name.startsWith("JMS"));
    brokers.keySet().removeAll(properties.keySet());

    Payload before = new Payload(chain.rewrites() ? bodyOf(plain) : null, properties);
    Payload after = chain.shape(before);
    Message result = after.body() == before.body() ? like(original, plain) : encode(after.body());
    boolean packs =
        original.isCompressed()
            ? after != before
            : Chains.packs(chain, result instanceof ActiveMQBytesMessage);
    boolean packed = unpacks && packs && pack(result);
    if (after == before && !packed) {
      return null;
    }
    brokers.putAll(chain.marked(before, after).properties());
    for (Map.Entry<String, Object> property : brokers.entrySet()) {
      result.setProperty(property.getKey(), property.getValue());
    }
    return new Shaped(result);
  }

  private static Message encodedCopyOf(Message shared) {
    Message copy = shared.copy();
    copy.storeContent();
    return copy;
  }

  private byte @Nullable [] plainContent() throws IOException {
    ByteSequence content = original.getContent();
    if (content == null) {
      return null;
    }
    Chain.checkLength(content.length);
    return original.isCompressed()
        ? Zlib.unpack(bytesOf(content), original instanceof ActiveMQBytesMessage ? LENGTH_BYTES : 0)
        : bytesOf(content);
  }

  private @Nullable Object bodyOf(byte @Nullable [] plain) throws Exception {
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

  private Message encode(@Nullable Object body) throws Exception {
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
    byte[] packed = content == null ? null : Zlib.pack(bytesOf(content));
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
