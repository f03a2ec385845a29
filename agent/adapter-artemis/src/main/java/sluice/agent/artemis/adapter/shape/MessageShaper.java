package sluice.agent.artemis.adapter.shape;

import io.netty.buffer.Unpooled;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.ActiveMQBuffer;
import org.apache.activemq.artemis.api.core.ActiveMQBuffers;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.message.LargeBodyReader;
import org.apache.activemq.artemis.core.message.impl.CoreMessage;
import org.apache.activemq.artemis.utils.collections.TypedProperties;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.WireSize;
import sluice.spi.shape.Bodies;
import sluice.spi.shape.ShapedContent;
import sluice.spi.shape.ShapingRule;
import sluice.spi.shape.ShapingTask;

/**
 * Makes the shaped copy of one Artemis message, by running a chain of shapers and any compression.
 * The original is only read.
 */
final class MessageShaper implements ShapingTask {

  private static final String OPENWIRE_COMPRESSED = "__HDR_COMPRESSED";

  private static final String OPENWIRE_PROPERTIES = "__HDR_MARSHALL_PROP";

  /** These describe the old body, or repeat the old properties. */
  private static final List<String> OUTDATED =
      Arrays.asList(
          Message.HDR_LARGE_COMPRESSED.toString(),
          Message.HDR_LARGE_BODY_SIZE.toString(),
          OPENWIRE_COMPRESSED,
          OPENWIRE_PROPERTIES);

  /**
   * A bridge sends a longer one as a large message, which has no place for the uncompressed length.
   */
  private static final int LONGEST_COMPRESSED_FOR_BRIDGE = 100_000;

  private static final int HEADER_BYTES = 512;

  /** The compression that a consumer's client undoes. */
  enum Compression {
    NONE,
    CORE,
    BRIDGE,
    OPENWIRE;

    static Compression of(WireSize wire, boolean isBridge) {
      if (wire == WireSize.CORE) {
        return isBridge ? BRIDGE : CORE;
      }
      return wire == WireSize.OPENWIRE ? OPENWIRE : NONE;
    }
  }

  private final Message original;
  private final ShapingRule rule;
  private final Compression compression;

  /** The message must still be in its queue. A large one's file is then kept until the end. */
  MessageShaper(Message original, ShapingRule rule, Compression compression) {
    this.original = original;
    this.rule = rule;
    this.compression = compression;
    if (original.isLargeMessage()) {
      original.usageUp();
    }
  }

  @Override
  public void end() {
    if (original.isLargeMessage()) {
      original.usageDown();
    }
  }

  @Override
  public @Nullable ShapedMessage make() throws Exception {
    Bodies.checkLength(WireSize.bodyOf(original));
    ICoreMessage core = original.toCore();
    Map<String, Object> properties = new LinkedHashMap<>();
    Map<String, Object> brokers = new LinkedHashMap<>();
    propertiesOf(core)
        .forEach((name, value) -> (isTheBrokers(name) ? brokers : properties).put(name, value));
    boolean storedCompressed =
        Boolean.TRUE.equals(brokers.get(Message.HDR_LARGE_COMPRESSED.toString()));
    boolean sentCompressed =
        compression == Compression.OPENWIRE
            ? Boolean.TRUE.equals(brokers.get(OPENWIRE_COMPRESSED))
            : storedCompressed;
    if (sentCompressed && !rule.rewrites()) {
      return null;
    }
    byte[] plain = storedCompressed ? Bodies.decompress(storedBodyOf(core), 0) : storedBodyOf(core);

    ShapedContent after =
        rule.apply(rule.readsBody() ? bodyOf(core.getType(), plain) : null, properties);
    boolean keepsBody = !after.bodyChanged;
    byte type = keepsBody ? core.getType() : typeOf(after.body, core.getType());
    byte[] body = keepsBody ? plain : encode(after.body, type);
    byte[] compressed =
        compression != Compression.NONE
                && (sentCompressed
                    || rule.compresses(
                        compression == Compression.OPENWIRE && type == Message.BYTES_TYPE))
            ? Bodies.compress(body)
            : null;
    if (compressed != null
        && compression == Compression.BRIDGE
        && compressed.length > LONGEST_COMPRESSED_FOR_BRIDGE) {
      compressed = null;
    }
    if (!after.changed && (compressed == null || sentCompressed)) {
      return null;
    }

    brokers.keySet().removeAll(OUTDATED);
    brokers.putAll(after.properties);
    if (compressed == null) {
      return new ShapedMessage(like(original, core, type, body, brokers), 0, rule);
    }
    if (compression == Compression.OPENWIRE) {
      brokers.put(OPENWIRE_COMPRESSED, true);
      return new ShapedMessage(
          like(original, core, type, body, brokers), (long) body.length - compressed.length, rule);
    }
    brokers.put(Message.HDR_LARGE_COMPRESSED.toString(), true);
    brokers.put(Message.HDR_LARGE_BODY_SIZE.toString(), (long) body.length);
    return new ShapedMessage(like(original, core, type, compressed, brokers), 0, rule);
  }

  @Override
  public @Nullable ShapedMessage fallBack() throws Exception {
    if (!rule.removes()) {
      return null;
    }
    ICoreMessage core = readable();
    Map<String, Object> properties = propertiesOf(core != null ? core : original);
    boolean removedSome =
        properties.keySet().removeIf(name -> !isTheBrokers(name) && rule.mayRemove(name));
    if (!rule.removesFromBody() && !removedSome) {
      return null;
    }
    if (!rule.removesFromBody() && core != null) {
      try {
        properties.remove(OPENWIRE_PROPERTIES);
        return new ShapedMessage(
            like(original, core, core.getType(), storedBodyOf(core), properties), 0, rule);
      } catch (IOException tooLong) {
        // Only a copy can go without those properties, and the heap has no room for this one.
      }
    }
    properties.keySet().removeAll(OUTDATED);
    properties.remove("JMS_AMQP_ORIGINAL_ENCODING");
    return withheld(original, core != null ? core : original, properties, rule);
  }

  /**
   * Returns a copy with only the headers, for when not even the message's properties could be read.
   */
  static ShapedMessage empty(Message original, ShapingRule rule) {
    return withheld(original, original, new LinkedHashMap<>(), rule);
  }

  private static ShapedMessage withheld(
      Message original, Message headers, Map<String, Object> properties, ShapingRule rule) {
    byte type =
        headers instanceof ICoreMessage ? ((ICoreMessage) headers).getType() : Message.BYTES_TYPE;
    properties.put(ShapingRule.WITHHELD, rule.name());
    return new ShapedMessage(
        like(original, headers, type, encode(null, type), properties), 0, rule);
  }

  /** The message in the CORE form; null if it is too long to be converted, or damaged. */
  private @Nullable ICoreMessage readable() {
    if (original instanceof ICoreMessage) {
      return (ICoreMessage) original;
    }
    try {
      Bodies.checkLength(WireSize.bodyOf(original));
      return original.toCore();
    } catch (IOException | RuntimeException unreadable) {
      return null;
    }
  }

  /**
   * The message's properties. One that the rule strips is under the name by which consumers know
   * it.
   */
  private Map<String, Object> propertiesOf(Message message) {
    Map<String, Object> properties = new LinkedHashMap<>();
    for (SimpleString stored : message.getPropertyNames()) {
      Object value = message.getObjectProperty(stored);
      String name = jmsNameOf(stored.toString());
      properties.put(
          rule.strips(name) ? name : stored.toString(),
          value instanceof SimpleString ? value.toString() : value);
    }
    return properties;
  }

  private static String jmsNameOf(String property) {
    switch (property) {
      case "_AMQ_VALIDATED_USER":
      case "__HDR_USER_ID":
        return "JMSXUserID";
      case "_AMQ_GROUP_ID":
        return "JMSXGroupID";
      default:
        return property;
    }
  }

  private boolean isTheBrokers(String property) {
    return !rule.strips(property)
        && Stream.of("_AMQ", "__", "JMS", "NATIVE_MESSAGE_ID").anyMatch(property::startsWith);
  }

  private static CoreMessage like(
      Message original, Message headers, byte type, byte[] body, Map<String, Object> properties) {
    CoreMessage message = new CoreMessage(original.getMessageID(), body.length + HEADER_BYTES);
    message.setType(type);
    message.getBodyBuffer().writeBytes(body);
    message.setAddress(original.getAddressSimpleString());
    message.setDurable(headers.isDurable());
    message.setExpiration(headers.getExpiration());
    message.setTimestamp(headers.getTimestamp());
    message.setPriority(headers.getPriority());
    if (headers instanceof ICoreMessage) {
      message.setUserID(headers.getUserID());
    }
    properties.forEach(message::putObjectProperty);
    return message;
  }

  private static byte[] storedBodyOf(ICoreMessage core) throws Exception {
    if (!core.isLargeMessage()) {
      return rest(core.getReadOnlyBodyBuffer());
    }
    try (LargeBodyReader reader = core.getLargeBodyReader()) {
      reader.open();
      Bodies.checkLength(reader.getSize());
      ByteBuffer body = ByteBuffer.allocate((int) reader.getSize());
      if (reader.readInto(body) != body.capacity()) {
        throw new IOException("only a part of its file could be read");
      }
      return body.array();
    }
  }

  private static @Nullable Object bodyOf(byte type, byte[] plain) throws IOException {
    switch (type) {
      case Message.BYTES_TYPE:
        return plain;
      case Message.DEFAULT_TYPE:
        return plain.length == 0 ? null : plain;
      case Message.TEXT_TYPE:
        return plain.length == 0
            ? null
            : Objects.toString(
                SimpleString.readNullableSimpleString(Unpooled.wrappedBuffer(plain)), null);
      case Message.MAP_TYPE:
        TypedProperties entries = new TypedProperties();
        if (plain.length > 0) {
          entries.decode(Unpooled.wrappedBuffer(plain));
        }
        return entries.getMap();
      default:
        throw new IOException("stream and object messages cannot be shaped");
    }
  }

  private static byte typeOf(@Nullable Object body, byte before) {
    if (body instanceof byte[]) {
      return before == Message.DEFAULT_TYPE ? before : Message.BYTES_TYPE;
    }
    return body instanceof String
        ? Message.TEXT_TYPE
        : body instanceof Map ? Message.MAP_TYPE : before;
  }

  private static byte[] encode(@Nullable Object body, byte type) {
    if (body instanceof byte[]) {
      return (byte[]) body;
    }
    ActiveMQBuffer encoded = ActiveMQBuffers.dynamicBuffer(HEADER_BYTES);
    if (type == Message.TEXT_TYPE) {
      encoded.writeNullableSimpleString(body == null ? null : new SimpleString((String) body));
    } else if (type == Message.MAP_TYPE) {
      TypedProperties entries = new TypedProperties();
      if (body != null) {
        ((Map<?, ?>) body)
            .forEach(
                (name, value) ->
                    TypedProperties.setObjectProperty(
                        new SimpleString((String) name), value, entries));
      }
      entries.encode(encoded.byteBuf());
    } else if (type == Message.OBJECT_TYPE) {
      byte[] nothing = Bodies.serializedNull();
      encoded.writeInt(nothing.length);
      encoded.writeBytes(nothing);
    }
    return rest(encoded);
  }

  private static byte[] rest(ActiveMQBuffer buffer) {
    byte[] bytes = new byte[buffer.readableBytes()];
    buffer.readBytes(bytes);
    return bytes;
  }
}
