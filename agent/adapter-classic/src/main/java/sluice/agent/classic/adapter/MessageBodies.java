package sluice.agent.classic.adapter;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.InputStream;
import java.nio.charset.Charset;
import java.util.zip.InflaterInputStream;
import org.apache.activemq.command.ActiveMQBytesMessage;
import org.apache.activemq.command.ActiveMQTextMessage;
import org.apache.activemq.command.Message;
import org.apache.activemq.util.ByteSequence;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.BodyFieldCache;
import sluice.spi.host.MemoryUse;
import sluice.spi.message.BodyField;

/** Reads the policy's fields from a message's body, and leaves the message as it was. */
final class MessageBodies {
  /** A text starts with its length, and so does a compressed bytes body. */
  private static final int LENGTH_BYTES = 4;

  /** OpenWire encodes each half of a surrogate pair by itself. */
  private static final Charset TEXT = Charset.forName("CESU-8");

  private static final BodyFieldCache CACHE =
      new BodyFieldCache(RUNTIME.lease(MemoryUse.BODY_FIELDS));

  private MessageBodies() {}

  static @Nullable Object valueOf(BodyField field, Message message) {
    return CACHE.valueOf(field, message, () -> open(message));
  }

  static BodyField.@Nullable Body open(Message stored) throws Exception {
    // A copy, since another thread may encode or decode the body at any time.
    Message message = stored.copy();
    message = AmqpBodies.isEncoded(message) ? AmqpBodies.decode(message) : message;
    boolean isText = message instanceof ActiveMQTextMessage;
    if (!isText) {
      message.storeContent();
    }
    ByteSequence content = message.getContent();
    if (content == null && isText) {
      String text = ((ActiveMQTextMessage) message).getText();
      return text == null ? null : BodyField.Body.of(text);
    }
    if (content == null || !(isText || message instanceof ActiveMQBytesMessage)) {
      return null;
    }
    int skipped = message.isCompressed() && !isText ? LENGTH_BYTES : 0;
    InputStream bytes =
        new ByteArrayInputStream(content.data, content.offset + skipped, content.length - skipped);
    bytes = message.isCompressed() ? new InflaterInputStream(bytes) : bytes;
    if (isText) {
      new DataInputStream(bytes).readInt();
    }
    return new BodyField.Body(bytes, isText ? TEXT : null);
  }
}
