package sluice.agent.artemis.adapter.shape;

import static java.util.Objects.requireNonNull;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Proxy;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.message.impl.CoreMessage;
import org.apache.activemq.artemis.core.server.MessageReference;
import sluice.agent.artemis.adapter.WireSize;
import sluice.spi.shape.ShapedVersion;
import sluice.spi.shape.ShapingRule;

/**
 * The shaped copy of a message, in the CORE form from which the broker converts it for any
 * consumer.
 */
public final class ShapedMessage implements ShapedVersion {
  private final CoreMessage template;

  /** What the broker's own compression for OpenWire will save. */
  private final long laterSaving;

  private final ShapingRule rule;

  ShapedMessage(CoreMessage template, long laterSaving, ShapingRule rule) {
    this.rule = rule;
    this.template = template.encode();
    this.laterSaving = laterSaving;
  }

  @Override
  public long bytes() {
    return template.getMemoryEstimate();
  }

  public long wireBytes(WireSize wire) {
    return wire.of(template) - laterSaving;
  }

  /**
   * A copy for one delivery, since the broker may change what it sends. If a rule removes content
   * and not even the headers can be copied, this throws, and the delivery fails.
   */
  public Message substituteFor(Message original) {
    try {
      return new Copy(template, original);
    } catch (RuntimeException | Error fault) {
      LOG.fault("sending a shaped message", fault);
      return rule.removes()
          ? new Copy(MessageShaper.empty(original, rule).template, original)
          : original;
    }
  }

  /**
   * Returns a proxy of the reference that differs only in returning the shaped copy as its message.
   */
  public MessageReference substituteFor(MessageReference reference) {
    Message copy = substituteFor(reference.getMessage());
    return (MessageReference)
        Proxy.newProxyInstance(
            MessageReference.class.getClassLoader(),
            new Class<?>[] {MessageReference.class},
            (proxy, method, arguments) -> {
              try {
                return method.getName().equals("getMessage")
                    ? copy
                    : method.invoke(reference, arguments);
              } catch (InvocationTargetException failure) {
                throw requireNonNull(failure.getCause());
              }
            });
  }

  private static final class Copy extends CoreMessage {
    private final Message original;

    Copy(CoreMessage template, Message original) {
      super(template);
      this.original = original;
    }

    /** An AMQP consumer's "not for me" must reach the message that the queue keeps. */
    @Override
    public void rejectConsumer(long consumer) {
      original.rejectConsumer(consumer);
    }
  }
}
