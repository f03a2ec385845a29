package sluice.agent.artemis.adapter;

import java.util.LinkedHashSet;
import java.util.Set;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import sluice.spi.message.Client;

/**
 * Records with a message where it came from. The producer's identity lasts while the message stays
 * in memory. On disk there is only a code for the importance that it got from that producer.
 */
public final class MessageOrigin {
  /**
   * The property that holds the code, since the broker has no header to spare. It is under a prefix
   * that JMS consumers on CORE and AMQP are not shown. {@link HiddenPropertyHooks} hides it from
   * the others.
   */
  private static final SimpleString CODE = new SimpleString("__AMQ_CID_SLUICE");

  /**
   * Read but never written: stores hold it for messages that came by OpenWire under an earlier
   * release.
   */
  private static final SimpleString OPENWIRE_CODE = new SimpleString("_AMQ_SLUICE");

  private MessageOrigin() {}

  public static void noteProducer(Message message, Client producer) {
    message.setUserContext(Client.class, producer);
    if (hasBridgeHeader(message)) {
      noteForwarded(message);
    }
  }

  /** Whether a message that is arriving says that it comes over a bridge. Routing removes that. */
  public static boolean hasBridgeHeader(Message message) {
    return message instanceof ICoreMessage
        ? message.containsProperty(Message.HDR_BRIDGE_DUPLICATE_ID)
        : message.getExtraBytesProperty(Message.HDR_BRIDGE_DUPLICATE_ID) != null;
  }

  public static void noteForwarded(Message message) {
    message.setUserContext(MessageOrigin.class, true);
  }

  /** Whether it is known to have come over a bridge. */
  public static boolean isForwarded(Message message) {
    return message.getUserContext(MessageOrigin.class) != null;
  }

  /** Stores the importance code, replacing any that a client or another broker put there. */
  public static void noteCode(Message message, int code) {
    if (codeOf(message) == code) {
      return;
    }
    if (!(message instanceof ICoreMessage)) {
      if (code == 0) {
        message.removeExtraBytesProperty(CODE);
      } else {
        message.putExtraBytesProperty(CODE, new byte[] {(byte) code});
      }
      return;
    }
    message.removeProperty(CODE);
    message.removeProperty(OPENWIRE_CODE);
    if (code != 0) {
      message.putIntProperty(CODE, code);
    }
  }

  static Set<SimpleString> withoutCode(Set<SimpleString> names) {
    if (!names.contains(CODE)
        && !names.contains(OPENWIRE_CODE)
        && !names.contains(StoredArrival.MILLIS)
        && !names.contains(CarriedAge.MILLIS)) {
      return names;
    }
    Set<SimpleString> others = new LinkedHashSet<>(names);
    others.remove(CODE);
    others.remove(OPENWIRE_CODE);
    others.remove(StoredArrival.MILLIS);
    others.remove(CarriedAge.MILLIS);
    return others;
  }

  static Client producerOf(Message message) {
    Object noted = message.getUserContext(Client.class);
    return noted instanceof Client ? (Client) noted : Client.UNKNOWN;
  }

  static int codeOf(Message message) {
    Object code =
        message instanceof ICoreMessage
            ? message.getObjectProperty(message.containsProperty(CODE) ? CODE : OPENWIRE_CODE)
            : message.getExtraBytesProperty(CODE);
    // A message that was sent in AMQP has it as a byte, also after its conversion for a federation.
    if (code instanceof byte[]) {
      return ((byte[]) code).length == 1 ? ((byte[]) code)[0] : 0;
    }
    return code instanceof Integer ? (Integer) code : 0;
  }
}
