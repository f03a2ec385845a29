package sluice.agent.jms.adapter;

import java.io.Serializable;
import java.util.Map;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.jms.Destination;
import javax.jms.IllegalStateRuntimeException;
import javax.jms.JMSException;
import javax.jms.JMSProducer;
import javax.jms.JMSRuntimeException;
import javax.jms.Message;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.gate.Caller;
import sluice.agent.jms.gate.HandlerGate;
import sluice.agent.jms.gate.Refusal;
import sluice.agent.jms.gate.SendGate;
import sluice.agent.jms.weave.JmsMethod;
import sluice.agent.runtime.Log;
import sluice.enforcement.Choice;
import sluice.policy.model.Snapshot;

/**
 * A send through a {@code JMSProducer}. Most build the message and pass it to a {@code
 * MessageProducer}, where it is gated. One that turns out not to is gated here from then on.
 */
final class ContextSends {
  private static final ClassValue<AtomicBoolean> SENDS_BY_ITSELF =
      new ClassValue<AtomicBoolean>() {
        @Override
        protected AtomicBoolean computeValue(Class<?> type) {
          return new AtomicBoolean();
        }
      };

  private ContextSends() {}

  static Object send(
      Caller caller,
      JmsMethod method,
      Object self,
      @Nullable Destination destination,
      @Nullable Object payload) {
    JMSProducer producer = (JMSProducer) self;
    AtomicBoolean byItself = SENDS_BY_ITSELF.get(self.getClass());
    if (byItself.get()) {
      return gateAndSend(caller, method, producer, destination, payload);
    }
    int before = caller.sends;
    Snapshot inForce = caller.enforcer.snapshot();
    Object result = make(method, producer, destination, payload);
    // Under another policy, or with none for sends, the inner send may not have been looked at.
    if (caller.sends == before
        && (caller.enforcer.gatesSends() || caller.holdsPermit())
        && inForce == caller.enforcer.snapshot()) {
      byItself.set(true);
      try {
        Outgoing sent = Produced.of(caller, producer, destination, payload);
        if (sent != null) {
          SendGate.charge(caller, sent);
        }
      } catch (RuntimeException | Error fault) {
        Log.fault(Sends.PLACE, fault);
      }
    }
    return result;
  }

  private static Object gateAndSend(
      Caller caller,
      JmsMethod method,
      JMSProducer producer,
      @Nullable Destination destination,
      @Nullable Object payload) {
    caller.setInProvider(true);
    try {
      Choice choice = admit(caller, producer, destination, payload);
      if (choice == null || !choice.setsJmsPriority()) {
        return make(method, producer, destination, payload);
      }
      int own = producer.getPriority();
      producer.setPriority(choice.importance);
      try {
        return make(method, producer, destination, payload);
      } finally {
        producer.setPriority(own);
      }
    } finally {
      caller.setInProvider(false);
      HandlerGate.resume(caller, false);
    }
  }

  private static @Nullable Choice admit(
      Caller caller,
      JMSProducer producer,
      @Nullable Destination destination,
      @Nullable Object payload) {
    try {
      Outgoing message = Produced.of(caller, producer, destination, payload);
      return message == null
          ? null
          : SendGate.pass(caller, message, SendGate.begin(caller, message));
    } catch (Refusal refusal) {
      throw refusal.closed
          ? new IllegalStateRuntimeException(refusal.getMessage())
          : new JMSRuntimeException(refusal.getMessage());
    } catch (RuntimeException | Error fault) {
      Log.fault(Sends.PLACE, fault);
      return null;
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

  /** A message or a bare body, with the producer's headers and properties over its own. */
  private static final class Produced extends Outgoing {
    private final JMSProducer producer;

    private Produced(
        Caller caller, JMSProducer producer, Destination destination, @Nullable Object payload)
        throws JMSException {
      super(
          caller,
          producer,
          destination,
          payload,
          producer.getDeliveryMode(),
          producer.getPriority(),
          producer.getTimeToLive());
      this.producer = producer;
    }

    static @Nullable Outgoing of(
        Caller caller,
        JMSProducer producer,
        @Nullable Destination destination,
        @Nullable Object payload) {
      return destination == null
          ? null
          : orNull(() -> new Produced(caller, producer, destination, payload));
    }

    @Override
    public @Nullable Object field(String name) {
      Object own =
          orNull(
              () ->
                  name.equals("JMSType")
                      ? producer.getJMSType()
                      : name.equals("JMSCorrelationID")
                          ? producer.getJMSCorrelationID()
                          : producer.getObjectProperty(name));
      return own != null ? own : super.field(name);
    }

    @Override
    public long bytes() {
      long bytes = super.bytes();
      for (String name : producer.getPropertyNames()) {
        bytes += Sizes.ofValue(name) + Sizes.ofValue(producer.getObjectProperty(name));
      }
      return bytes;
    }
  }
}
