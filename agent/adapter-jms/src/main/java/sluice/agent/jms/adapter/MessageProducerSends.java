package sluice.agent.jms.adapter;

import java.util.Objects;
import javax.jms.Destination;
import javax.jms.JMSException;
import sluice.agent.jms.ThreadState;
import sluice.spi.application.SendRefusal;
import sluice.spi.application.SendSettings;
import sluice.spi.host.Log;

/**
 * Carries out an intercepted send of a {@code MessageProducer}. It is shaped, and then either
 * passes the gate and goes to the provider, or is queued for a background send.
 */
final class MessageProducerSends {
  static final String PLACE = "pacing a send";

  private MessageProducerSends() {}

  static void send(ThreadState caller, SendCall asked) throws JMSException {
    caller.setInProvider(true);
    try {
      SendCall send = asked;
      OutgoingMessage message = null;
      OutgoingMessage shaped = null;
      boolean handedOff = false;
      try {
        message = OutgoingMessage.of(caller, asked);
        if (message != null) {
          SendSettings settings = caller.sendGate.begin(message);
          shaped = SendShaper.shape(message, settings);
          send = shaped == null ? asked : asked.withMessage(shaped.message);
          handedOff = handOff(caller, send, shaped == null ? message : shaped, settings);
          send = handedOff ? send : pass(caller, send, shaped == null ? message : shaped, settings);
        }
      } catch (SendRefusal refusal) {
        if (message != null && refusal.drops(message, asked.listener != null)) {
          return;
        }
        throw refusal.closed
            ? new javax.jms.IllegalStateException(refusal.getMessage())
            : new JMSException(refusal.getMessage());
      } catch (RuntimeException | Error fault) {
        RuntimeAccess.LOG.fault(PLACE, fault);
        if (shaped == null) {
          shaped = SendShaper.afterFault(message, asked::target, fault);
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
        SendShaper.reportBack(send.message, asked.message);
      }
    } catch (AsyncSends.Unchecked failure) {
      throw failure.unwrap();
    } finally {
      caller.setInProvider(false);
      caller.handlerGate.resume(false);
    }
  }

  /** See {@link JmsAdapter#sendUngated}. */
  static void sendUngated(SendCall send, Throwable fault) throws JMSException {
    SendShaper.refuseIfCovered(send::target, Log.reasonOf(fault));
    send.make();
  }

  private static boolean handOff(
      ThreadState caller, SendCall send, OutgoingMessage message, SendSettings settings)
      throws SendRefusal, JMSException {
    return settings.async() > 0
        && isPlain(send)
        && AsyncSends.handOff(
            caller,
            message,
            MessageFields.orNull(() -> send.producer.getDeliveryDelay()),
            settings);
  }

  /** Waits at the gate, and returns the send to make. */
  private static SendCall pass(
      ThreadState caller, SendCall send, OutgoingMessage message, SendSettings first)
      throws SendRefusal, JMSException {
    SendSettings settings = caller.sendGate.pass(message, first);
    return settings.setsJmsPriority() && settings.importance() != message.priority()
        ? send.withPriority(settings.importance())
        : send;
  }

  /**
   * Whether the send has no completion listener, and names no destination that the provider will
   * refuse.
   */
  private static boolean isPlain(SendCall send) {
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
