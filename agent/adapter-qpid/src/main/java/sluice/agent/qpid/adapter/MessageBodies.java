package sluice.agent.qpid.adapter;

import static java.nio.charset.StandardCharsets.UTF_8;
import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.charset.Charset;
import java.util.zip.GZIPInputStream;
import org.apache.qpid.server.bytebuffer.QpidByteBuffer;
import org.apache.qpid.server.message.MessageReference;
import org.apache.qpid.server.message.ServerMessage;
import org.apache.qpid.server.message.internal.InternalMessage;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.BodyFieldCache;
import sluice.spi.host.MemoryUse;
import sluice.spi.message.BodyField;

/** Reads a policy's {@code fields} from a text or bytes body, in any of Broker-J's protocols. */
final class MessageBodies {
  // An AMQP 1.0 body begins with its section's descriptor, and then its value's type and length.
  private static final int SMALL_DESCRIPTOR = 0x53;
  private static final int LONG_DESCRIPTOR = 0x80;
  private static final int BINARY_8 = 0xa0;
  private static final int STRING_8 = 0xa1;
  private static final int BINARY_32 = 0xb0;
  private static final int STRING_32 = 0xb1;
  private static final int LONGEST_PREFIX = 15;

  private static final BodyFieldCache CACHE =
      new BodyFieldCache(RUNTIME.lease(MemoryUse.BODY_FIELDS));

  private MessageBodies() {}

  static @Nullable Object valueOf(BodyField field, ServerMessage<?> message) {
    return CACHE.valueOf(field, message, () -> open(message));
  }

  private static BodyField.@Nullable Body open(ServerMessage<?> message) throws IOException {
    if (message instanceof InternalMessage) { // Sent through the broker's management.
      Object body = ((InternalMessage) message).getMessageBody();
      return body instanceof String
          ? BodyField.Body.of((String) body)
          : body instanceof byte[]
              ? new BodyField.Body(new ByteArrayInputStream((byte[]) body), null)
              : null;
    }
    byte[] content = startOf(message);
    if (message.getMessageType().equals("AMQP 1.0")) {
      return firstSection(content, message);
    }
    return body(content, 0, content.length, null, message);
  }

  private static byte[] startOf(ServerMessage<?> message) {
    byte[] content =
        new byte[(int) Math.min(message.getSize(), BodyField.MOST_BYTES + LONGEST_PREFIX)];
    // The reference keeps the content from being freed while it is copied.
    try (MessageReference<?> kept = message.newReference();
        QpidByteBuffer buffer = kept.getMessage().getContent(0, content.length)) {
      buffer.get(content);
    }
    return content;
  }

  private static BodyField.@Nullable Body firstSection(byte[] content, ServerMessage<?> message)
      throws IOException {
    int descriptor = content.length < 2 ? 0 : Byte.toUnsignedInt(content[1]);
    int typeAt =
        descriptor == SMALL_DESCRIPTOR ? 3 : descriptor == LONG_DESCRIPTOR ? 10 : content.length;
    if (typeAt + 1 >= content.length) {
      return null;
    }
    int type = Byte.toUnsignedInt(content[typeAt]);
    Charset charset = type == STRING_8 || type == STRING_32 ? UTF_8 : null;
    if (type == BINARY_8 || type == STRING_8) {
      return body(content, typeAt + 2, Byte.toUnsignedInt(content[typeAt + 1]), charset, message);
    }
    if (type == BINARY_32 || type == STRING_32) {
      return body(
          content, typeAt + 5, ByteBuffer.wrap(content).getInt(typeAt + 1), charset, message);
    }
    return null;
  }

  private static BodyField.Body body(
      byte[] content, int from, int length, @Nullable Charset charset, ServerMessage<?> message)
      throws IOException {
    InputStream bytes =
        new ByteArrayInputStream(content, from, Math.min(length, content.length - from));
    boolean isCompressed = "gzip".equals(message.getMessageHeader().getEncoding());
    return new BodyField.Body(isCompressed ? new GZIPInputStream(bytes) : bytes, charset);
  }
}
