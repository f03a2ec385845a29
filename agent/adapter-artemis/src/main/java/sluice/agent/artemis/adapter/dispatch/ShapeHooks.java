package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import java.lang.invoke.MethodHandle;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.cluster.impl.BridgeImpl;
import org.apache.activemq.artemis.core.server.impl.GroupFirstMessageReference;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.utils.ReusableLatch;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.shape.ShapedMessage;
import sluice.agent.artemis.adapter.shape.UnshapedMessageFilter;
import sluice.agent.reflect.RequiredMembers;

/**
 * Hooks that send a shaped copy in place of a message. The broker keeps the original for all of its
 * own bookkeeping.
 */
public final class ShapeHooks {
  private static final MethodHandle BEFORE_FORWARD =
      RequiredMembers.handle(BridgeImpl.class, "beforeForward", Message.class, SimpleString.class);

  private static final String PLACE = "sending a shaped message";

  /** Whether any message was ever shaped. Until then, no message pays for a look-up. */
  static volatile boolean everShaped;

  private ShapeHooks() {}

  /**
   * Cancels sending a large original in chunks if a shaped version replaces it. The consumer has
   * just prepared that, and still holds its lock.
   */
  public static void handled(
      ReusableLatch pending, ServerConsumerImpl consumer, MessageReference reference) {
    pending.countUp();
    try {
      GatedConsumer gated = everShaped ? GatedConsumers.find(consumer) : null;
      if (gated != null && gated.hasVersionOf(reference.getMessageID())) {
        BrokerInternals.abandonLargeMessage(consumer);
      }
    } catch (Throwable fault) {
      LOG.fault(PLACE, fault);
      versionFor(consumer, reference.getMessageID());
    }
  }

  public static void proceed(Consumer consumer, MessageReference reference, QueueImpl queue)
      throws Exception {
    // A bridge has sent the message already.
    ShapedMessage version =
        consumer instanceof ServerConsumerImpl
            ? versionToSend(consumer, reference.getMessage(), reference.getDeliveryCount() - 1)
            : null;
    MessageReference sent = reference;
    if (version != null) {
      sent = version.substituteFor(reference);
      if (reference.getMessage().isLargeMessage() && !sent.getMessage().isLargeMessage()) {
        BrokerInternals.abandonLargeMessage((ServerConsumerImpl) consumer);
      }
      SimpleString firstInGroup = queue.getGroupFirstKey();
      if (firstInGroup != null && reference instanceof GroupFirstMessageReference) {
        sent.getMessage().putBooleanProperty(firstInGroup, true);
      }
    }
    consumer.proceedDeliver(sent);
  }

  /** A browser sees what is stored, less what a policy removes for its client. */
  public static void browse(
      ServerConsumerImpl browser, MessageReference reference, Object deliverer) throws Exception {
    ShapedMessage version =
        versionToSend(browser, reference.getMessage(), reference.getDeliveryCount());
    browser.proceedDeliver(version == null ? reference : version.substituteFor(reference));
  }

  public static Message beforeForward(
      BridgeImpl bridge, Message message, SimpleString address, BridgeImpl self) throws Throwable {
    ShapedMessage version = versionToSend(bridge, message, 0);
    Message sent = version == null ? message : version.substituteFor(message);
    if (sent != message && message.isLargeMessage()) {
      message.usageUp(); // The bridge counts it down after any send that is not large.
    }
    return (Message) BEFORE_FORWARD.invokeExact(bridge, sent, address);
  }

  /**
   * The shaped version from the gate, or else one without the content that a policy removes. Null
   * if the original is to be sent.
   */
  private static @Nullable ShapedMessage versionToSend(
      Consumer consumer, Message message, int deliveries) {
    ShapedMessage version = null;
    try {
      version = everShaped ? versionFor(consumer, message.getMessageID()) : null;
    } catch (Throwable fault) {
      LOG.fault(PLACE, fault);
    }
    return version != null
        ? version
        : UnshapedMessageFilter.versionFor(consumer, message, deliveries);
  }

  private static @Nullable ShapedMessage versionFor(Consumer consumer, long messageId) {
    GatedConsumer gated = GatedConsumers.find(consumer);
    return gated == null ? null : gated.takeVersionOf(messageId);
  }
}
