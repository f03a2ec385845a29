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
import sluice.agent.runtime.AgentRuntime;
import sluice.enforcement.Enforcer;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.shape.PolicyShapingRule;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;
import sluice.shaping.spi.Payload;
import sluice.spi.host.Log;
import sluice.spi.host.Printable;
import sluice.spi.message.Operation;
import sluice.spi.shape.Bodies;
import sluice.spi.shape.ShapingRule;

/**
 * Replaces a message that an application sends with a shaped copy. If shaping fails, the original
 * goes instead, unless the chain removes content: then the send fails, since nobody else has the
 * message yet.
 */
final class SendShaper {

  /** Gives the message that is about to be sent. */
  interface Source {
    @Nullable Message on(Session session) throws JMSException;
  }

  private SendShaper() {}

  /**
   * Returns the shaped send, or null if it stays as it is.
   *
   * @throws JMSException if content that a policy removes could not be removed
   */
  static @Nullable OutgoingMessage shape(
      OutgoingMessage send, TrafficClass trafficClass, Source source) throws JMSException {
    Policy policy = trafficClass.settings.shapeFrom;
    if (policy != null) {
      return shape(send, policy, trafficClass.importance, source);
    }
    return areGatesOpen() ? removeContent(send, source) : null;
  }

  /** False if {@link #shape} has nothing to do. */
  static boolean mayShape(TrafficClass trafficClass) {
    return trafficClass.settings.shapeFrom != null || areGatesOpen();
  }

  /** After a fault in the scheduler the gates follow no policy, until it has been restarted. */
  private static boolean areGatesOpen() {
    Enforcer enforcer = AgentRuntime.get().enforcer;
    return enforcer.snapshot() != enforcer.intended();
  }

  /**
   * As {@link #shape}, for a send whose gate has failed. It only removes, and does not shrink.
   *
   * @param send null if the fault came before it was read
   */
  static @Nullable OutgoingMessage afterFault(
      @Nullable OutgoingMessage send,
      ProviderCall<Destination> destination,
      Source source,
      Throwable fault)
      throws JMSException {
    if (send != null) {
      try {
        return removeContent(send, source);
      } catch (RuntimeException | Error another) {
        AgentRuntime.get().log.fault("shaping a message", another);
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
    PolicyShapingRule rule;
    try {
      Destination to =
          AgentRuntime.get().pipeline.contentRemoval().isNeeded() ? destination.ask() : null;
      rule =
          to == null
              ? null
              : AgentRuntime.get()
                  .pipeline
                  .contentRemoval()
                  .anyRuleForSendTo(DestinationNames.of(to, null));
    } catch (javax.jms.IllegalStateException closed) {
      return; // The provider refuses the send itself.
    } catch (JMSException | RuntimeException | Error destinationUnknown) {
      rule = AgentRuntime.get().pipeline.contentRemoval().anyRuleForSendTo(null);
    }
    if (rule != null) {
      throw refusal(rule.policy, reason);
    }
  }

  /** The policy that removes content from the send, if one does. */
  static @Nullable Policy removingPolicy(OutgoingMessage send) {
    ShapingRule rule =
        !AgentRuntime.get().pipeline.contentRemoval().isNeeded()
            ? null
            : AgentRuntime.get()
                .pipeline
                .contentRemoval()
                .rulesFor(send.endpoint().connectionState.client, Operation.PUBLISH)
                .ruleFor(send.address(), send);
    return rule == null ? null : ((PolicyShapingRule) rule).policy;
  }

  private static @Nullable OutgoingMessage removeContent(OutgoingMessage send, Source source)
      throws JMSException {
    Policy policy = removingPolicy(send);
    return policy == null ? null : shape(send, policy, Importance.DEFAULT, source);
  }

  private static @Nullable OutgoingMessage shape(
      OutgoingMessage send, Policy policy, int importance, Source source) throws JMSException {
    ShaperChain chain = AgentRuntime.get().pipeline.shaping.ruleOf(policy, 0).chain;
    if (!chain.appliesTo(send.field(ShaperChain.MARK))) {
      return null;
    }
    long since = System.nanoTime();
    try {
      OutgoingMessage shaped = run(policy, send, importance, source);
      if (shaped != null) {
        AgentRuntime.get()
            .pipeline
            .events
            .shaped(JvmRole.APPLICATION, policy, System.nanoTime() - since);
      }
      return shaped;
    } catch (IOException | JMSException | RuntimeException | Error failure) {
      return fallBack(send, policy, source, Log.reasonOf(failure));
    }
  }

  private static @Nullable OutgoingMessage run(
      Policy policy, OutgoingMessage send, int importance, Source source)
      throws IOException, JMSException {
    ShaperChain chain = AgentRuntime.get().pipeline.shaping.ruleOf(policy, 0).chain;
    Session session = sessionOf(send);
    Bodies.checkLength(send.bodyBytes());
    Message original = source.on(session);
    if (original == null) {
      return null;
    }
    Payload before = PayloadConverter.of(original);
    Payload after =
        chain.rewrites()
            ? AgentRuntime.get()
                .pipeline
                .shaping
                .executor
                .await(importance, chain, () -> chain.shape(before))
            : before;
    if (after == before && !chain.compresses(false)) {
      return null;
    }
    Message copy = PayloadConverter.toMessage(chain.marked(before, after), original, session);
    long compressedBytes =
        AgentRuntime.get()
                .pipeline
                .shaping
                .ruleOf(policy, 0)
                .compresses(copy instanceof BytesMessage && MessageCompressor.isClassic(copy))
            ? MessageCompressor.compress(copy, session)
            : MessageCompressor.NOT_COMPRESSED;
    if (after == before && compressedBytes == MessageCompressor.NOT_COMPRESSED) {
      return null;
    }
    OutgoingMessage shaped = new OutgoingMessage(send, copy, before.properties());
    if (compressedBytes != MessageCompressor.NOT_COMPRESSED) {
      shaped.noteBodyBytes(compressedBytes);
    }
    return shaped;
  }

  private static @Nullable OutgoingMessage fallBack(
      OutgoingMessage send, Policy policy, Source source, String reason) throws JMSException {
    ShaperChain chain = AgentRuntime.get().pipeline.shaping.ruleOf(policy, 0).chain;
    if (!chain.removesFromBody()) {
      try {
        OutgoingMessage stripped = chain.removes() ? stripProperties(chain, send, source) : null;
        AgentRuntime.get()
            .pipeline
            .events
            .unshaped(
                JvmRole.APPLICATION,
                policy,
                stripped == null ? "went as it was" : "went without the stripped properties",
                reason);
        return stripped;
      } catch (IOException | JMSException | RuntimeException cannotBeCopied) {
        // The send fails, as for a body that could not be filtered.
      }
    }
    throw refusal(policy, reason);
  }

  /** Counts a send that must fail, and gives the exception for its sender. */
  private static MessageFormatException refusal(Policy policy, String reason) {
    AgentRuntime.get()
        .pipeline
        .events
        .unshaped(JvmRole.APPLICATION, policy, "was not sent", reason);
    return new MessageFormatException(
        "Sluice: policy "
            + Printable.quoted(policy.name)
            + " removes content, and could not shape this message: "
            + reason
            + "; the message was not sent");
  }

  /** Leaves the body unread. Null if the message has none of those properties. */
  private static @Nullable OutgoingMessage stripProperties(
      ShaperChain chain, OutgoingMessage send, Source source) throws IOException, JMSException {
    Session session = sessionOf(send);
    Message original = source.on(session);
    if (original == null) {
      return null;
    }
    Map<String, Object> before = PayloadConverter.propertiesOf(original);
    Map<String, Object> kept = new LinkedHashMap<>(before);
    if (!kept.keySet().removeIf(chain::strips)) {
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
    if (PayloadConverter.propertiesOf(copy).keySet().stream().anyMatch(chain::strips)) {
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
