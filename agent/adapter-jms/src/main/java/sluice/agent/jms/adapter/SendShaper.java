package sluice.agent.jms.adapter;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.Map;
import javax.jms.BytesMessage;
import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.MessageFormatException;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.adapter.MessageFields.ProviderCall;
import sluice.spi.application.SendSettings;
import sluice.spi.application.SendShaping;
import sluice.spi.application.ShapeableSend;
import sluice.spi.host.Log;
import sluice.spi.message.Address;
import sluice.spi.shape.Bodies;
import sluice.spi.shape.ShapedContent;
import sluice.spi.shape.ShapingRule;

/**
 * Makes the shaped copies of JMS messages that {@link SendShaping} asks for, and turns its failures
 * into JMS exceptions.
 */
final class SendShaper {

  private static final SendShaping SHAPING = RuntimeAccess.APPLICATION.shaping();

  private SendShaper() {}

  /**
   * Returns the shaped send, or null if it stays as it is.
   *
   * @throws JMSException if content that a policy removes could not be removed
   */
  static @Nullable OutgoingMessage shape(OutgoingMessage send, SendSettings settings)
      throws JMSException {
    try {
      return SHAPING.shape(send, settings);
    } catch (SendShaping.RemovalFailure failure) {
      throw new MessageFormatException(failure.getMessage());
    }
  }

  /**
   * As {@link #shape}, for a send whose gate has failed. It only removes, and does not shrink.
   *
   * @param send null if the fault came before it was read
   */
  static @Nullable OutgoingMessage afterFault(
      @Nullable OutgoingMessage send, ProviderCall<Destination> destination, Throwable fault)
      throws JMSException {
    if (send != null) {
      try {
        return SHAPING.removeContent(send);
      } catch (SendShaping.RemovalFailure failure) {
        throw new MessageFormatException(failure.getMessage());
      } catch (RuntimeException | Error another) {
        RuntimeAccess.LOG.fault("shaping a message", another);
      }
    }
    refuseIfCovered(destination, Log.reasonOf(fault));
    return null;
  }

  /**
   * For a send that cannot be matched against the policies: fails it if one that removes content
   * could cover it. Only the destination is looked at.
   */
  static void refuseIfCovered(ProviderCall<Destination> destination, String reason)
      throws MessageFormatException {
    Address address;
    try {
      Destination to = RuntimeAccess.RUNTIME.contentRemoval().isNeeded() ? destination.ask() : null;
      if (to == null) {
        return;
      }
      address = DestinationNames.of(to, null);
    } catch (javax.jms.IllegalStateException closed) {
      return; // The provider refuses the send itself.
    } catch (JMSException | RuntimeException | Error destinationUnknown) {
      address = null;
    }
    try {
      SHAPING.refuseIfCovered(address, reason);
    } catch (SendShaping.RemovalFailure failure) {
      throw new MessageFormatException(failure.getMessage());
    }
  }

  static @Nullable OutgoingMessage shapedCopy(
      OutgoingMessage send, ShapingRule rule, ShapeableSend.ContentShaper shaper)
      throws IOException, JMSException {
    Session session = sessionOf(send);
    Bodies.checkLength(send.bodyBytes());
    Message original = send.build(session);
    if (original == null) {
      return null;
    }
    Object body = PayloadConverter.bodyOf(original);
    Map<String, Object> properties = PayloadConverter.propertiesOf(original);
    ShapedContent content = shaper.shape(body, properties);
    if (content == null) {
      return null;
    }
    Message copy = PayloadConverter.toMessage(content, original, session);
    long compressedBytes =
        rule.compresses(copy instanceof BytesMessage && MessageCompressor.isClassic(copy))
            ? MessageCompressor.compress(copy, session)
            : MessageCompressor.NOT_COMPRESSED;
    if (!content.changed && compressedBytes == MessageCompressor.NOT_COMPRESSED) {
      return null;
    }
    OutgoingMessage shaped = new OutgoingMessage(send, copy, properties);
    if (compressedBytes != MessageCompressor.NOT_COMPRESSED) {
      shaped.noteBodyBytes(compressedBytes);
    }
    return shaped;
  }

  static @Nullable OutgoingMessage strippedCopy(OutgoingMessage send, ShapingRule rule)
      throws IOException, JMSException {
    Session session = sessionOf(send);
    Message original = send.build(session);
    if (original == null) {
      return null;
    }
    Map<String, Object> before = PayloadConverter.propertiesOf(original);
    Map<String, Object> kept = new LinkedHashMap<>(before);
    if (!kept.keySet().removeIf(rule::strips)) {
      return null;
    }
    Message copy = MessageCopier.of(original, session);
    if (copy == null) {
      throw new IOException("its provider cannot copy it");
    }
    copy.clearProperties();
    for (Map.Entry<String, Object> property : kept.entrySet()) {
      copy.setObjectProperty(property.getKey(), property.getValue());
    }
    if (PayloadConverter.propertiesOf(copy).keySet().stream().anyMatch(rule::strips)) {
      throw new IOException("its provider keeps a property as a header");
    }
    return new OutgoingMessage(send, copy, before);
  }

  private static Session sessionOf(OutgoingMessage send) throws IOException {
    Session session = (Session) send.endpoint().session();
    if (session == null) {
      throw new IOException("its session is not known");
    }
    return session;
  }

  /**
   * Copies the headers that the send assigned to the original, where its sender reads them. Never
   * throws.
   */
  static void reportBack(@Nullable Message sent, @Nullable Message original) {
    if (sent == null || original == null) {
      return;
    }
    MessageFields.orNull(
        () -> {
          original.setJMSDestination(sent.getJMSDestination());
          original.setJMSDeliveryMode(sent.getJMSDeliveryMode());
          original.setJMSPriority(sent.getJMSPriority());
          original.setJMSTimestamp(sent.getJMSTimestamp());
          original.setJMSExpiration(sent.getJMSExpiration());
          original.setJMSMessageID(sent.getJMSMessageID());
          // Last, since JMS 1.1 has none. Artemis would schedule the message's next send by it.
          if (sent.getJMSDeliveryTime() > 0) {
            original.setJMSDeliveryTime(sent.getJMSDeliveryTime());
          }
          return original;
        });
  }
}
