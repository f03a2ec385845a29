package sluice.agent.jms.adapter;

import java.util.stream.Stream;
import javax.jms.Message;
import javax.jms.MessageConsumer;
import javax.jms.Session;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;

/**
 * Recognizes a message that has passed the gate, when the application gives it to a listener of its
 * own, as on an executor. By then the message may be acknowledged, so it must not wait, and it has
 * been charged already.
 *
 * <p>A known client's messages all pass the gate in that client's own code, so a call from any
 * other code is such a second call. Other providers' messages must be remembered one by one, which
 * costs the garbage collector about a microsecond each.
 */
final class ChargedMessages {
  private static final String UNKNOWN = "";

  /** The package of the known client that a class belongs to, or the JMS object that it extends. */
  private static final ClassValue<String> CLIENTS =
      new ClassValue<String>() {
        @Override
        protected String computeValue(Class<?> type) {
          Class<?> parent = type.getSuperclass();
          return Stream.of("org.apache.activemq.", "org.apache.qpid.jms.")
              .filter(type.getName()::startsWith)
              .findFirst()
              .orElse(isJmsObject(parent) ? get(parent) : UNKNOWN);
        }
      };

  private static final SideTable<Object, Boolean> OF_OTHER_PROVIDERS = new SideTable<>();

  private ChargedMessages() {}

  /** Notes that the message has passed a limit, unless it is a known client's. */
  static void add(@Nullable Object message) {
    if (message != null && clientOf(message).equals(UNKNOWN)) {
      OF_OTHER_PROVIDERS.put(message, null, true);
    }
  }

  /**
   * Whether a listener's call is such a second call.
   *
   * @param from the object whose code calls the listener
   */
  static boolean isSecondCall(Object message, @Nullable Object from) {
    String client = clientOf(message);
    return client.equals(UNKNOWN)
        ? OF_OTHER_PROVIDERS.get(message) != null
        : from == null || !clientOf(from).equals(client);
  }

  private static String clientOf(Object object) {
    return CLIENTS.get(object.getClass());
  }

  private static boolean isJmsObject(@Nullable Class<?> type) {
    return type != null
        && Stream.of(Message.class, Session.class, MessageConsumer.class)
            .anyMatch(api -> api.isAssignableFrom(type));
  }
}
