package sluice.agent.jms.adapter;

import java.util.Objects;
import javax.jms.Destination;
import javax.jms.JMSException;
import sluice.agent.jms.gate.Caller;
import sluice.agent.jms.gate.HandlerGate;
import sluice.agent.jms.gate.Refusal;
import sluice.agent.jms.gate.SendGate;
import sluice.agent.runtime.Log;
import sluice.enforcement.Choice;

/** A send through a {@code MessageProducer}: the gate, and then the provider or an outbox. */
final class Sends {
  static final String PLACE = "an application's send gate";

  private Sends() {}

  static void send(Caller caller, Send asked) throws JMSException {
    caller.setInProvider(true);
    try {
      Send send = asked;
      Outgoing message = null;
      Outgoing shaped = null;
      boolean handedOff = false;
      try {
        message = Outgoing.of(caller, asked);
        if (message != null) {
          Choice choice = SendGate.begin(caller, message);
          shaped = Shaping.shape(message, choice, session -> asked.message);
          send = shaped == null ? asked : asked.withMessage(shaped.message);
          handedOff = handOff(caller, send, shaped == null ? message : shaped, choice);
          send = handedOff ? send : pass(caller, send, shaped == null ? message : shaped, choice);
        }
      } catch (Refusal refusal) {
        if (message != null && refusal.drops(message, asked.listener != null)) {
          return;
        }
        throw refusal.closed
            ? new javax.jms.IllegalStateException(refusal.getMessage())
            : new JMSException(refusal.getMessage());
      } catch (RuntimeException | Error fault) {
        Log.fault(PLACE, fault);
        if (shaped == null) {
          shaped = Shaping.afterFault(message, asked::target, session -> asked.message, fault);
        }
        send = shaped == null ? asked : asked.withMessage(shaped.message);
      }
      if (!handedOff) {
        send.make();
        if (message != null) {
          message.noteSent();
        }
      }
      if (shaped != null) {
        Shaping.reportBack(send.message, asked.message);
      }
    } catch (HandOffs.Unchecked failure) {
      throw failure.unwrap();
    } finally {
      caller.setInProvider(false);
      HandlerGate.resume(caller, false);
    }
  }

  /** See {@link JmsAdapter#sendUngated}. */
  static void sendUngated(Send send, Throwable fault) throws JMSException {
    Shaping.refuseIfCovered(send::target, Log.reasonOf(fault));
    send.make();
  }

  private static boolean handOff(Caller caller, Send send, Outgoing message, Choice choice)
      throws Refusal, JMSException {
    return choice.async() > 0
        && isPlain(send)
        && HandOffs.handOff(
            caller, message, MessageFields.orNull(() -> send.producer.getDeliveryDelay()), choice);
  }

  /** Waits at the gate, and returns the send to make. */
  private static Send pass(Caller caller, Send send, Outgoing message, Choice first)
      throws Refusal, JMSException {
    Choice choice = SendGate.pass(caller, message, first);
    return choice.setsJmsPriority() && choice.importance != message.priority()
        ? send.withPriority(choice.importance)
        : send;
  }

  /**
   * Neither one that reports back to its session, nor one that the provider will refuse for its
   * destination.
   */
  private static boolean isPlain(Send send) {
    return send.listener == null
        && Objects.equals(
            MessageFields.orNull(
                () -> {
                  Destination fixed = send.producer.getDestination();
                  return fixed == null
                      || send.destination == null
                      || fixed.equals(send.destination);
                }),
            true);
  }
}
