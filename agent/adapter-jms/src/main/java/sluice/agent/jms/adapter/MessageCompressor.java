package sluice.agent.jms.adapter;

import java.io.IOException;
import java.lang.reflect.Method;
import java.util.Arrays;
import javax.jms.Message;
import javax.jms.Session;
import sluice.agent.reflect.OptionalMembers;
import sluice.spi.shape.Bodies;

/**
 * Compresses a message that Sluice made, in the format that its provider's client decompresses. JMS
 * has no API for that.
 */
final class MessageCompressor {
  static final long NOT_COMPRESSED = -1;

  /** What Artemis counts beside the body when it decides that a message is large. */
  private static final int ARTEMIS_HEADER_BYTES = 64;

  private MessageCompressor() {}

  static boolean isClassic(Message message) {
    return message.getClass().getName().startsWith("org.apache.activemq.command.");
  }

  static boolean isArtemis(Message message) {
    return message.getClass().getName().startsWith("org.apache.activemq.artemis.jms.");
  }

  /**
   * Returns the length of the compressed body, or {@link #NOT_COMPRESSED} if it was left as it is.
   */
  static long compress(Message message, Session session) throws IOException {

    try {
      if (isClassic(message)) {
        return forClassic(message);
      }
      if (isArtemis(message)) {
        return forArtemis(message, session);
      }
    } catch (ReflectiveOperationException unknownVersion) {
      throw new IOException(unknownVersion);
    }
    return NOT_COMPRESSED;
  }

  private static long forClassic(Message message) throws ReflectiveOperationException, IOException {
    call(message, "storeContent");
    Object content = OptionalMembers.read(message, "getContent()");
    if (content == null || (Boolean) call(message, "isCompressed")) {
      return NOT_COMPRESSED;
    }
    byte[] compressed =
        Bodies.compress(
            Arrays.copyOf((byte[]) call(content, "getData"), (Integer) call(content, "getLength")));
    if (compressed == null) {
      return NOT_COMPRESSED;
    }
    call(message, "compress");
    return compressed.length;
  }

  /** A large message has a compression of its own, which must not come on top. */
  private static long forArtemis(Message message, Session session)
      throws ReflectiveOperationException, IOException {
    call(message, "doBeforeSend");
    Object core = call(message, "getCoreMessage");
    Object body = call(core, "getBodyBuffer");
    byte[] plain = new byte[(Integer) call(core, "getBodySize")];
    call(body, "resetReaderIndex");
    body.getClass().getMethod("readBytes", byte[].class).invoke(body, (Object) plain);
    call(body, "resetReaderIndex");
    byte[] compressed = Bodies.compress(plain);
    Object largeFrom =
        OptionalMembers.read(session, "getCoreSession()", "getMinLargeMessageSize()");
    if (compressed == null
        || largeFrom == null
        || compressed.length + ARTEMIS_HEADER_BYTES > (Integer) largeFrom) {
      return NOT_COMPRESSED;
    }
    call(body, "clear");
    body.getClass().getMethod("writeBytes", byte[].class).invoke(body, (Object) compressed);
    Method put = core.getClass().getMethod("putObjectProperty", String.class, Object.class);
    put.invoke(core, "_AMQ_LARGE_COMPRESSED", true);
    put.invoke(core, "_AMQ_LARGE_SIZE", (long) plain.length);
    return compressed.length;
  }

  private static Object call(Object owner, String method) throws ReflectiveOperationException {
    return owner.getClass().getMethod(method).invoke(owner);
  }
}
