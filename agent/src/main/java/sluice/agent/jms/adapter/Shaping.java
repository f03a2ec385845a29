package sluice.agent.jms.adapter;

import java.io.IOException;
import javax.jms.BytesMessage;
import javax.jms.JMSException;
import javax.jms.Message;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Chains;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Tally;
import sluice.agent.shape.Workshop;
import sluice.enforcement.Choice;
import sluice.enforcement.meter.Side;
import sluice.policy.model.Policy;
import sluice.shaping.Chain;
import sluice.shaping.spi.Payload;

/** Puts a shaped copy in a send's place. Whatever goes wrong, the original goes instead. */
final class Shaping {

  /** Gives the message that is about to be sent. */
  interface Source {
    @Nullable Message on(Session session) throws JMSException;
  }

  private Shaping() {}

  /**
   * Null if the send stays as it is.
   *
   * @param reportsBack whether it has a completion listener, which expects the message that it gave
   */
  static @Nullable Outgoing shape(
      Outgoing send, Choice choice, boolean reportsBack, Source source) {
    Policy policy = choice.verdict.shapeFrom;
    if (policy == null || !Chains.of(policy, 0).appliesTo(send.field(Chain.MARK))) {
      return null;
    }
    Chain chain = Chains.of(policy, 0);
    long since = System.nanoTime();
    try {
      Session session = (Session) send.endpoint().session();
      if (session == null || reportsBack) {
        throw new IOException(
            reportsBack ? "it has a CompletionListener" : "its session is not known");
      }
      Chain.checkLength(send.bodyBytes());
      Message original = source.on(session);
      if (original == null) {
        return null;
      }
      Payload before = Payloads.of(original);
      Payload after =
          chain.rewrites() ? Workshop.await(choice.importance, () -> chain.shape(before)) : before;
      if (after == before && !chain.packs(false)) {
        return null;
      }
      Message copy = Payloads.toMessage(chain.marked(before, after), original, session);
      long packedBytes =
          Chains.packs(chain, copy instanceof BytesMessage && Packing.isClassic(copy))
              ? Packing.pack(copy, session)
              : Packing.NOT_PACKED;
      if (after == before && packedBytes == Packing.NOT_PACKED) {
        return null;
      }
      Outgoing shaped = new Outgoing(send, copy, before.properties());
      if (packedBytes != Packing.NOT_PACKED) {
        shaped.noteBodyBytes(packedBytes);
      }
      Tally.shaped(Side.APPLICATION, policy, System.nanoTime() - since);
      return shaped;
    } catch (IOException | JMSException | RuntimeException failure) {
      Tally.unshaped(Side.APPLICATION, policy, Log.reasonOf(failure));
      return null;
    }
  }

  /** The sender reads the headers that its send assigned from its own message. Never throws. */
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
