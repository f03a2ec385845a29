package sluice.agent.artemis.adapter;

import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.ActiveMQException;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.CoreLargeServerMessage;
import org.jspecify.annotations.Nullable;

/**
 * Estimates a message's size on the wire in each protocol, without converting it. The constants are
 * measured, and a test compares the estimates with real traffic.
 */
public enum WireSize {
  CORE(28, 1, 400),
  AMQP(67, 0.5, 24),
  OPENWIRE(125, 0.51, 234),
  STOMP(153, 0.48, 240),
  MQTT(7, 0, 0);

  private static final SimpleString OPENWIRE_MARK = new SimpleString("__HDR_MESSAGE_ID");

  /**
   * An OpenWire message is stored with its headers as properties, which its own protocol leaves
   * out.
   */
  private static final int OPENWIRE_HEADERS_AS_PROPERTIES = 378;

  private final int overhead;

  /** The broker stores text at two bytes a character; most protocols send one. */
  private final double shareOfStoredHeaders;

  /** What is added to a message that is stored as AMQP. */
  private final int overheadOnAmqp;

  WireSize(int overhead, double shareOfStoredHeaders, int overheadOnAmqp) {
    this.overheadOnAmqp = overheadOnAmqp;
    this.overhead = overhead;
    this.shareOfStoredHeaders = shareOfStoredHeaders;
  }

  public static WireSize of(@Nullable String protocol) {
    return Stream.of(values())
        .filter(each -> each.name().equalsIgnoreCase(protocol))
        .findFirst()
        .orElse(CORE);
  }

  public long of(Message message) {
    return ofHeaders(message) + bodyOf(message);
  }

  /** The size of everything but the body. */
  public long ofHeaders(Message message) {
    if (!(message instanceof ICoreMessage)) {
      return overheadOnAmqp;
    }
    long stored = message.getEncodeSize() - (message.isLargeMessage() ? 0 : bodyOf(message));
    if (this == MQTT) {
      return (long) overhead
          + (message.getAddressSimpleString() == null
              ? 0
              : message.getAddressSimpleString().length());
    }
    if (this == OPENWIRE && message.containsProperty(OPENWIRE_MARK)) {
      stored = Math.max(0, stored - OPENWIRE_HEADERS_AS_PROPERTIES);
    }
    return overhead + (long) (stored * shareOfStoredHeaders);
  }

  /**
   * The size of the body. For an AMQP message it is the whole message, since finding the body would
   * decode it.
   */
  public static long bodyOf(Message message) {
    if (!message.isLargeMessage()) {
      return message instanceof ICoreMessage
          ? ((ICoreMessage) message).getBodyBufferSize()
          : message.getEncodeSize();
    }
    if (message instanceof CoreLargeServerMessage
        && ((CoreLargeServerMessage) message).getLargeBody() == null) {
      return ((ICoreMessage) message).getBodyBufferSize(); // Without persistence it has no file.
    }
    try {
      return Math.max(
          0,
          message.getPersistentSize()
              - (message instanceof ICoreMessage ? message.getEncodeSize() : 0));
    } catch (ActiveMQException unreadable) {
      return 0; // The broker will meet the same trouble when it sends.
    }
  }
}
