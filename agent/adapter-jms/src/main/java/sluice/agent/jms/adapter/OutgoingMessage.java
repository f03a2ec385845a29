package sluice.agent.jms.adapter;

import java.io.IOException;
import java.util.Map;
import javax.jms.DeliveryMode;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageProducer;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.spi.application.ShapeableSend;
import sluice.spi.host.Log;
import sluice.spi.shape.ShapingRule;

/**
 * A message that an application is about to send, as the gates see it. The headers that a send
 * assigns come from the call.
 */
class OutgoingMessage extends MessageFields implements ShapeableSend<OutgoingMessage> {
  final Destination destination;
  final long timeToLive;

  private final Object producer;
  private final boolean persistent;
  private final int priority;
  private final int inherited;

  /**
   * The properties from before shaping. Policies still match on these and on the original body
   * size, while the cost is that of the shaped message.
   */
  private final @Nullable Map<String, Object> unshapedProperties;

  private final long unshapedBodyBytes;

  OutgoingMessage(
      ThreadState caller,
      Object producer,
      Destination destination,
      @Nullable Object payload,
      int mode,
      int priority,
      long timeToLive)
      throws JMSException {
    super(EndpointResolver.of(producer), DestinationNames.of(destination, caller), payload);

    this.producer = producer;
    this.destination = destination;
    this.persistent = mode != DeliveryMode.NON_PERSISTENT;
    this.priority = priority;
    this.timeToLive = timeToLive;
    this.inherited = caller.thread.inheritedImportance(priority);
    this.unshapedProperties = null;
    this.unshapedBodyBytes = 0;
  }

  /** Describes the same send with another message. */
  OutgoingMessage(OutgoingMessage original, Message other) {
    this(original, other, original.unshapedProperties);
  }

  /** Describes the same send with a shaped message, given the properties that it had before. */
  OutgoingMessage(
      OutgoingMessage original, Message other, @Nullable Map<String, Object> unshapedProperties) {
    super(original.endpoint(), original.address(), other);
    this.unshapedProperties = unshapedProperties;
    this.unshapedBodyBytes = unshapedProperties == null ? 0 : original.bodyBytes();
    this.producer = original.producer;
    this.destination = original.destination;
    this.persistent = original.persistent;
    this.priority = original.priority;
    this.timeToLive = original.timeToLive;
    this.inherited = original.inherited;
  }

  /** See {@link #read}. */
  static @Nullable OutgoingMessage of(ThreadState caller, SendCall send) throws JMSException {
    return read(
        send::target,
        () -> {
          Destination to = send.target();
          return to == null || send.message == null
              ? null
              : new OutgoingMessage(
                  caller,
                  send.producer,
                  to,
                  send.message,
                  send.deliveryMode(),
                  send.priority(),
                  send.timeToLive());
        });
  }

  /**
   * Describes a send. Null for one that cannot be read, or that the provider is going to refuse, as
   * with a closed producer.
   *
   * @throws JMSException if it cannot be read in full, and a policy could remove content from it
   */
  static <T extends OutgoingMessage> @Nullable T read(
      ProviderCall<Destination> destination, ProviderCall<T> reading) throws JMSException {
    T send;
    try {
      send = reading.ask();
    } catch (javax.jms.IllegalStateException closed) {
      return null;
    } catch (JMSException | RuntimeException | IncompatibleClassChangeError unreadable) {
      SendShaper.refuseIfCovered(destination, Log.reasonOf(unreadable));
      return null;
    }
    if (send != null && RuntimeAccess.APPLICATION.shaping().mayEvadeRemoval(send)) {
      // A policy that names a user or a client id would not match.
      SendShaper.refuseIfCovered(destination, "its connection is not known");
    }
    return send;
  }

  /** Notes that the sender has made the send on its own thread, and that it worked. */
  final void noteSent() {
    endpoint().sent(address());
  }

  /** The message as the provider would send it, or null if there is none. */
  @Nullable Message build(Session session) throws JMSException {
    return message;
  }

  @Override
  public final @Nullable OutgoingMessage shapedCopy(
      ShapingRule rule, ShapeableSend.ContentShaper shaper) throws IOException, JMSException {
    return SendShaper.shapedCopy(this, rule, shaper);
  }

  @Override
  public final @Nullable OutgoingMessage strippedCopy(ShapingRule rule)
      throws IOException, JMSException {
    return SendShaper.strippedCopy(this, rule);
  }

  @Override
  public final long bodyBytes() {
    return unshapedProperties != null ? unshapedBodyBytes : super.bodyBytes();
  }

  @Override
  public final int priority() {
    return priority;
  }

  @Override
  public final int inherited() {
    return inherited;
  }

  @Override
  public final boolean persistent() {
    return persistent;
  }

  @Override
  public final long sentMillis() {
    return 0;
  }

  @Override
  public final boolean mayBeDropped() {
    return !persistent && TransactionDetector.isUnlikely((Session) endpoint().session());
  }

  @Override
  public final boolean isEndpointClosed() {
    // Wrappers answer most getters themselves, but pass this one on.
    try {
      if (producer instanceof MessageProducer) {
        ((MessageProducer) producer).getDestination();
      }
      return false;
    } catch (JMSException | RuntimeException refused) {
      return refused instanceof javax.jms.IllegalStateException;
    }
  }

  @Override
  public @Nullable Object field(String name) {
    switch (name) {
      case "JMSMessageID":
        return null;
      case "JMSTimestamp":
        return System.currentTimeMillis();
      case "JMSExpiration":
        return timeToLive == 0 ? 0 : System.currentTimeMillis() + timeToLive;
      case "JMSRedelivered":
        return false;
      default:
        return unshapedProperties != null
                && RuntimeAccess.RUNTIME.features().bodyField(name) == null
                && (unshapedProperties.containsKey(name) || !name.startsWith("JMS"))
            ? unshapedProperties.get(name)
            : super.field(name);
    }
  }
}
