package sluice.agent.artemis.adapter;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Method;
import java.util.Collections;
import java.util.Map;
import org.apache.activemq.artemis.api.core.ICoreMessage;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;

/**
 * Carries a {@link LinkMark} over an AMQP broker connection, as a delivery annotation, which no
 * broker passes on. Load it only for such a connection, since not every broker has AMQP's classes.
 */
public final class AmqpLinkMark {
  private static final Class<Object> ANNOTATIONS = protonClass("messaging.DeliveryAnnotations");
  private static final Method VALUES =
      RequiredMembers.method(
          ANNOTATIONS, "?org.apache.qpid.proton.amqp.messaging.DeliveryAnnotations#getValue()");
  private static final Object KEY = symbol("x-opt-sluice");

  private AmqpLinkMark() {}

  /** Marks a message that is about to be sent to another broker. False if it needs no mark. */
  public static boolean put(MessageReference reference, MessageAges ages) {
    long mark = LinkMark.toSend(reference.getMessage(), ages);
    if (mark != LinkMark.NONE) {
      annotate(reference, Collections.singletonMap(KEY, mark));
    }
    return mark != LinkMark.NONE;
  }

  /** Takes the mark off a message that has come back, before it goes to a client. */
  public static void remove(MessageReference reference) {
    if (markIn(reference.getProtocolData(ANNOTATIONS)) != LinkMark.NONE) {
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
    Object values = annotations == null ? null : RequiredMembers.call(VALUES, annotations);
    Object mark = values == null ? null : ((Map<?, ?>) values).get(KEY);
    return mark instanceof Long ? Math.min(LinkMark.NONE, (Long) mark) : LinkMark.NONE;
  }

  private static void annotate(MessageReference reference, Map<?, ?> values) {
    try {
      reference.setProtocolData(
          ANNOTATIONS, ANNOTATIONS.getConstructor(Map.class).newInstance(values));
    } catch (ReflectiveOperationException e) {
      throw new LinkageError(e.toString(), e);
    }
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
