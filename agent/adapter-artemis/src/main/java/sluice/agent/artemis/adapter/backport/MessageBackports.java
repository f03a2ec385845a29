package sluice.agent.artemis.adapter.backport;

import io.netty.buffer.ByteBuf;
import java.lang.invoke.MethodHandle;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.utils.collections.TypedProperties;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;

/** Methods of messages and their references. */
@ForReleases(since = "2.16", before = "2.28")
public final class MessageBackports {
  private static final MethodHandle GET_DATA =
      RequiredMembers.handle(MessageReference.class, "getProtocolData");
  private static final MethodHandle SET_DATA =
      RequiredMembers.handle(MessageReference.class, "setProtocolData", Object.class);
  private static final Method ENCODE = RequiredMembers.method(TypedProperties.class, "encode");

  /** For each of Sluice's few keys, the value that a message has while it is in memory. */
  private static final Map<Object, SideTable<Message, Object>> CONTEXTS = new ConcurrentHashMap<>();

  private MessageBackports() {}

  public static @Nullable Object getUserContext(Message message, Object key) {
    SideTable<Message, Object> values = CONTEXTS.get(key);
    return values == null ? null : values.get(message);
  }

  public static void setUserContext(Message message, Object key, Object value) {
    SideTable<Message, Object> values = CONTEXTS.computeIfAbsent(key, same -> new SideTable<>());
    values.put(message, values.get(message), value);
  }

  /** A reference used to have one place for data of any type. */
  public static @Nullable Object getProtocolData(MessageReference reference, Class<?> type)
      throws Throwable {
    Object data = (Object) GET_DATA.invokeExact(reference);
    return type.isInstance(data) ? data : null;
  }

  public static void setProtocolData(MessageReference reference, Class<?> type, Object data)
      throws Throwable {
    SET_DATA.invokeExact(reference, data);
  }

  /** It used to return nothing. */
  public static int encode(TypedProperties properties, ByteBuf buffer) {
    int start = buffer.writerIndex();
    RequiredMembers.call(ENCODE, properties, buffer);
    return buffer.writerIndex() - start;
  }
}
