package sluice.agent.jms.adapter;

import java.io.Serializable;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.function.Supplier;
import javax.jms.CompletionListener;
import javax.jms.Destination;
import javax.jms.IllegalStateRuntimeException;
import javax.jms.InvalidDestinationException;
import javax.jms.InvalidDestinationRuntimeException;
import javax.jms.JMSException;
import javax.jms.JMSProducer;
import javax.jms.JMSRuntimeException;
import javax.jms.JMSSecurityException;
import javax.jms.JMSSecurityRuntimeException;
import javax.jms.Message;
import javax.jms.MessageFormatException;
import javax.jms.MessageFormatRuntimeException;
import javax.jms.MessageNotWriteableException;
import javax.jms.MessageNotWriteableRuntimeException;
import javax.jms.ResourceAllocationException;
import javax.jms.ResourceAllocationRuntimeException;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.agent.jms.instrument.JmsMethod;
import sluice.spi.application.SendRefusal;
import sluice.spi.application.SendSettings;
import sluice.spi.host.Log;

/**
 * Carries out an intercepted send of a {@code JMSProducer}. It is gated here, since many such sends
 * reach the wire without calling a {@code MessageProducer}'s JMS methods.
 */
final class JmsProducerSends {
  private JmsProducerSends() {}

  static Object send(
      ThreadState caller,
      JmsMethod method,
      Object self,
      @Nullable Destination destination,
      @Nullable Object payload) {
    JMSProducer producer = (JMSProducer) self;
    caller.setInProvider(true);
    try {
      SendSettings settings = null;
      JmsProducerMessage message = null;
      OutgoingMessage shaped = null;
      try {
        message = JmsProducerMessage.of(caller, method, producer, destination, payload);
        if (message != null) {
          SendSettings first = caller.sendGate.begin(message);
          shaped = SendShaper.shape(message, first);
          if (first.async() > 0 && handOff(caller, message, shaped, first)) {
            SendShaper.reportBack(shaped == null ? null : shaped.message, message.message);
            return producer;
          }
          settings = caller.sendGate.pass(shaped == null ? message : shaped, first);
        }
      } catch (SendRefusal refusal) {
        if (message != null && refusal.drops(message, reportsBack(message))) {
          return producer;
        }
        throw refusal.closed
            ? new IllegalStateRuntimeException(refusal.getMessage())
            : new JMSRuntimeException(refusal.getMessage());
      } catch (AsyncSends.Unchecked failure) {
        throw failure.unwrap();
      } catch (JMSException failure) {
        throw runtimeFormOf(failure);
      } catch (RuntimeException | Error fault) {
        RuntimeAccess.LOG.fault(MessageProducerSends.PLACE, fault);
        if (shaped == null) {
          shaped = afterFault(message, destination, fault);
        }
      }
      Message copy = shaped == null ? null : shaped.message;
      Supplier<Object> send =
          () ->
              copy == null
                  ? make(method, producer, destination, payload)
                  : makeBare(producer, destination, copy, payload);
      Object result =
          settings == null || !settings.setsJmsPriority()
              ? send.get()
              : withPriority(settings.importance(), producer, send);
      if (message != null) {
        message.noteSent();
        SendShaper.reportBack(copy, message.message);
      }
      return result;
    } finally {
      caller.setInProvider(false);
      caller.handlerGate.resume(false);
    }
  }

  /** See {@link JmsAdapter#sendUngated}. */
  static Object sendUngated(
      JmsMethod method,
      Object self,
      @Nullable Destination destination,
      @Nullable Object payload,
      Throwable fault) {
    try {
      SendShaper.refuseIfCovered(() -> destination, Log.reasonOf(fault));
    } catch (JMSException failure) {
      throw runtimeFormOf(failure);
    }
    return make(method, (JMSProducer) self, destination, payload);
  }

  private static @Nullable OutgoingMessage afterFault(
      @Nullable JmsProducerMessage send, @Nullable Destination destination, Throwable fault) {
    try {
      return SendShaper.afterFault(send, () -> destination, fault);

    } catch (JMSException failure) {
      throw runtimeFormOf(failure);
    }
  }

  /** Whether the send has a completion listener. A provider without those may throw when asked. */
  private static boolean reportsBack(JmsProducerMessage send) {
    return MessageFields.orNull(send.producer::getAsync) != null;
  }

  private static boolean handOff(
      ThreadState caller,
      JmsProducerMessage send,
      @Nullable OutgoingMessage shaped,
      SendSettings settings)
      throws SendRefusal, JMSException {
    Session session = AsyncSends.sessionToLeave(send);
    if (session == null || reportsBack(send)) {
      return false;
    }
    Long delay = MessageFields.orNull(send.producer::getDeliveryDelay);
    if (shaped != null) {
      return AsyncSends.handOff(caller, shaped, delay, settings);
    }
    Message message = MessageFields.orNull(() -> send.build(session));
    return message != null
        && AsyncSends.handOff(caller, new OutgoingMessage(send, message), delay, settings);
  }

  private static JMSRuntimeException runtimeFormOf(JMSException failure) {
    String text = failure.getMessage();
    String code = failure.getErrorCode();
    if (failure instanceof javax.jms.IllegalStateException) {
      return new IllegalStateRuntimeException(text, code, failure);
    }
    if (failure instanceof InvalidDestinationException) {
      return new InvalidDestinationRuntimeException(text, code, failure);
    }
    if (failure instanceof JMSSecurityException) {
      return new JMSSecurityRuntimeException(text, code, failure);
    }
    if (failure instanceof MessageFormatException) {
      return new MessageFormatRuntimeException(text, code, failure);
    }
    if (failure instanceof MessageNotWriteableException) {
      return new MessageNotWriteableRuntimeException(text, code, failure);
    }
    if (failure instanceof ResourceAllocationException) {
      return new ResourceAllocationRuntimeException(text, code, failure);
    }
    return new JMSRuntimeException(text, code, failure);
  }

  /**
   * Sends with the producer's properties cleared. The message has them already, less those that a
   * shaper removed.
   */
  private static Object makeBare(
      JMSProducer producer,
      @Nullable Destination destination,
      Message message,
      @Nullable Object original) {
    Map<String, Object> own = new LinkedHashMap<>();
    producer.getPropertyNames().forEach(name -> own.put(name, producer.getObjectProperty(name)));
    CompletionListener listener = MessageFields.orNull(producer::getAsync);
    producer.clearProperties();
    try {
      if (listener != null && original instanceof Message) {
        producer.setAsync(
            (CompletionListener) ShapedSendListener.around(listener, (Message) original));
      }
      return producer.send(destination, message);
    } finally {
      own.forEach(producer::setProperty);
      if (listener != null) {
        producer.setAsync(listener);
      }
    }
  }

  private static Object withPriority(int priority, JMSProducer producer, Supplier<Object> send) {
    int own = producer.getPriority();
    producer.setPriority(priority);
    try {
      return send.get();
    } finally {
      MessageFields.orNull(() -> producer.setPriority(own));
    }
  }

  @SuppressWarnings("unchecked")
  private static Object make(
      JmsMethod method,
      JMSProducer producer,
      @Nullable Destination destination,
      @Nullable Object payload) {
    switch (method) {
      case PRODUCE_MESSAGE:
        return producer.send(destination, (Message) payload);
      case PRODUCE_TEXT:
        return producer.send(destination, (String) payload);
      case PRODUCE_MAP:
        return producer.send(destination, (Map<String, Object>) payload);
      case PRODUCE_BYTES:
        return producer.send(destination, (byte[]) payload);
      default:
        return producer.send(destination, (Serializable) payload);
    }
  }
}
