package sluice.agent.artemis.adapter.order;

import io.netty.buffer.ByteBuf;
import io.netty.buffer.Unpooled;
import java.lang.reflect.Field;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.message.impl.CoreMessage;
import sluice.agent.reflect.RequiredMembers;

/**
 * Reads a stored message's properties without making the message grow in memory.
 *
 * <p>A message that the broker loads from its journal or pages keeps its properties encoded until
 * one is read. Decoded, they stay in memory, where no limit counts them: several hundred bytes for
 * each message of a backlog.
 */
final class StoredMessages {
  private static final Field PROPERTIES = RequiredMembers.field(CoreMessage.class, "properties");
  private static final Field BUFFER_IS_CURRENT =
      RequiredMembers.field(CoreMessage.class, "validBuffer");

  private StoredMessages() {}

  /** The message, or a copy if reading the message's own properties would make it grow. */
  static Message toRead(Message message) {
    if (message.getClass() != CoreMessage.class
        || RequiredMembers.readOrNull(PROPERTIES, message) != null) {
      return message;
    }
    // Message.copy() would lose properties that are still encoded.
    CoreMessage copy = new CoreMessage();
    synchronized (message) {
      if (!(Boolean) RequiredMembers.read(BUFFER_IS_CURRENT, message)) {
        return message;
      }
      ByteBuf encoded = ((CoreMessage) message).getBuffer();
      copy.receiveBuffer(Unpooled.copiedBuffer(encoded.slice(0, encoded.writerIndex())));
    }
    return copy;
  }
}
