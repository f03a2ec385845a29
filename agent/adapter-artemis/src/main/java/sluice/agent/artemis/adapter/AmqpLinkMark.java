package sluice.agent.artemis.adapter;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Map;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;

/**
 * Carries a {@link LinkMark} over an AMQP broker connection, as a delivery annotation, which no
 * broker passes on.
 */
public final class AmqpLinkMark {
  private static final String KEY = "x-opt-sluice";

  /** Found at first use, since not every broker has AMQP's classes. */
  private static volatile @Nullable Class<Object> annotationsClass;

  private AmqpLinkMark() {}

  /** Marks a message that is about to be sent to another broker. False if it needs no mark. */
  public static boolean put(MessageReference reference, MessageAges ages) {
    long mark = LinkMark.toSend(reference.getMessage(), ages);
    if (mark != LinkMark.NONE) {
      annotate(reference, Collections.singletonMap(symbol(KEY), mark));
    }
    return mark != LinkMark.NONE;
  }

  /** Takes the mark off a message that has come back, before it goes to a client. */
  public static void remove(MessageReference reference) {
    if (markIn(reference.getProtocolData(annotationsClass())) != LinkMark.NONE) {
      annotate(reference, Collections.emptyMap());
    }
  }

  /** The mark that a message has come with, or {@link LinkMark#NONE}. */
  public static long on(Message message) {
    if (message instanceof ICoreMessage) {
      return markIn(message.getUserContext(LinkMark.class));
    }
    return markIn(
        RequiredMembers.call(
            RequiredMembers.method(
                message.getClass(),
                PackagePrefixes.AMQP + "broker.AMQPMessage#getDeliveryAnnotations()"),
            message));
  }

  private static long markIn(@Nullable Object annotations) {
    if (annotations == null) {
      return LinkMark.NONE;
    }
    Object values =
        RequiredMembers.call(
            RequiredMembers.method(
                annotations.getClass(),
                PackagePrefixes.PROTON_SECTIONS + "DeliveryAnnotations#getValue()"),
            annotations);
    Object mark = values == null ? null : ((Map<?, ?>) values).get(symbol(KEY));
    return mark instanceof Long ? Math.min(LinkMark.NONE, (Long) mark) : LinkMark.NONE;
  }

  private static void annotate(MessageReference reference, Map<?, ?> values) {
    try {
      reference.setProtocolData(
          annotationsClass(), annotationsClass().getConstructor(Map.class).newInstance(values));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  private static Class<Object> annotationsClass() {
    Class<Object> known = annotationsClass;
    if (known == null) {
      known = protonClass("messaging.DeliveryAnnotations");
      annotationsClass = known;
    }
    return known;
  }

  private static Object symbol(String text) {
    try {
      return requireNonNull(
          protonClass("Symbol").getMethod("valueOf", String.class).invoke(null, text));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
  }

  @SuppressWarnings("unchecked") // Its instances are only passed on.
  private static Class<Object> protonClass(String name) {
    try {
      return (Class<Object>) Class.forName("org.apache.qpid.proton.amqp." + name);
    } catch (ClassNotFoundException e) {
      throw new LinkageError(e.toString(), e);
    }
  }
}
