package sluice.agent.jms.adapter;

import java.util.Objects;
import javax.jms.Destination;
import javax.jms.JMSException;
import org.jspecify.annotations.Nullable;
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
      Outgoing message = describe(caller, asked);
      Send admitted = message == null ? asked : admit(caller, asked, message);
      if (admitted != null) {
        admitted.make();
        if (message != null) {
          message.noteSent();
        }
      }
    } catch (HandOffs.Unchecked failure) {
      throw failure.unwrap();
    } finally {
      caller.setInProvider(false);
      HandlerGate.resume(caller, false);
    }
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

  private static @Nullable Outgoing describe(Caller caller, Send send) {
    try {
      return Outgoing.of(caller, send);
    } catch (RuntimeException | Error fault) {
      Log.fault(PLACE, fault);
      return null;
    }
  }

  /** The send to make now, or null if it was handed off. */
  private static @Nullable Send admit(Caller caller, Send send, Outgoing message)
      throws JMSException {
    try {
      Choice choice = SendGate.begin(caller, message);
      if (choice.async() > 0
          && isPlain(send)
          && HandOffs.handOff(
              caller,
              message,
              MessageFields.orNull(() -> send.producer.getDeliveryDelay()),
              choice)) {
        return null;
      }
      choice = SendGate.pass(caller, message, choice);
      return choice.setsJmsPriority() && choice.importance != message.priority()
          ? send.withPriority(choice.importance)
          : send;
    } catch (Refusal refusal) {
      throw refusal.closed
          ? new javax.jms.IllegalStateException(refusal.getMessage())
          : new JMSException(refusal.getMessage());
    } catch (RuntimeException | Error fault) {
      Log.fault(PLACE, fault);
      return send;
    }
  }
}
