package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.zip.InflaterInputStream;
import org.apache.activemq.artemis.api.core.ActiveMQBuffer;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.message.LargeBodyReader;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.BodyFieldCache;
import sluice.spi.host.MemoryUse;
import sluice.spi.message.BodyField;
import sluice.spi.shape.Bodies;

/** Reads the policy's fields from a message's body, and leaves the message as it was. */
final class MessageBodies {
  private static final BodyFieldCache CACHE =
      new BodyFieldCache(RUNTIME.lease(MemoryUse.BODY_FIELDS));

  private MessageBodies() {}

  static @Nullable Object valueOf(BodyField field, Message message) {
    return CACHE.valueOf(field, message, () -> open(message));
  }

  static BodyField.@Nullable Body open(Message message) throws Exception {
    if (!(message instanceof ICoreMessage)) {
      Bodies.checkLength(WireSize.bodyOf(message)); // An AMQP message is converted whole.
    }
    ICoreMessage core = message.toCore();
    byte type = core.getType();
    if (type != Message.TEXT_TYPE && type != Message.BYTES_TYPE && type != Message.DEFAULT_TYPE) {
      return null;
    }
    InputStream bytes = new ByteArrayInputStream(startOf(core));
    if (Boolean.TRUE.equals(core.getObjectProperty(Message.HDR_LARGE_COMPRESSED))) {
      bytes = new InflaterInputStream(bytes);
    }
    if (type != Message.TEXT_TYPE) {
      return new BodyField.Body(bytes, null);
    }
    // A text starts with a byte that says whether there is one, and with its length.
    new DataInputStream(bytes).readFully(new byte[1 + Integer.BYTES]);
    return new BodyField.Body(bytes, StandardCharsets.UTF_16LE);
  }

  private static byte[] startOf(ICoreMessage core) throws Exception {
    if (!core.isLargeMessage()) {
      ActiveMQBuffer body = core.getReadOnlyBodyBuffer();
      byte[] start = new byte[Math.min(body.readableBytes(), BodyField.MOST_BYTES)];
      body.readBytes(start);
      return start;
    }
    try (LargeBodyReader reader = core.getLargeBodyReader()) {
      reader.open();
      ByteBuffer start =
          ByteBuffer.allocate((int) Math.min(reader.getSize(), BodyField.MOST_BYTES));
      reader.readInto(start);
      return start.array();
    }
  }
}
