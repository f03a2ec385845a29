package sluice.agent.jms.instrument;

import java.util.HashSet;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * The methods of resource adapters, and of the clients under them, that lie on a message's way to a
 * message-driven bean. All return nothing, and take up to three objects.
 */
@SuppressWarnings("EnumOrdinal") // Sites last only as long as the JVM.
public enum ContainerMethod {
  /** Takes the next message from a consumer's buffer and handles it, on a pooled thread. */
  ARTEMIS_DELIVER(
      "org/apache/activemq/artemis/core/client/impl/ClientConsumerImpl", "callOnMessage", 0),
  /** Gives a message to a pooled session, and asks the server for a thread. */
  CLASSIC_DISPATCH("org/apache/activemq/ActiveMQConnectionConsumer", "dispatch", 1),
  CLASSIC_DISPOSE("org/apache/activemq/ActiveMQConnectionConsumer", "dispose", 0),
  /** The connection has broken, and the broker will send all that is unacknowledged again. */
  CLASSIC_INTERRUPT("org/apache/activemq/ActiveMQConnectionConsumer", "clearMessagesInProgress", 1),
  /** Handles a pooled session's messages, on the server's thread. */
  CLASSIC_RUN("org/apache/activemq/ActiveMQSession", "run", 0),
  CLASSIC_RETURN_SESSION("org/apache/activemq/ra/ServerSessionPoolImpl", "returnToPool", 1),
  /** Asks the server for a thread. */
  LIBERTY_SCHEDULE(Liberty.WORK, "schedule", 3),
  /** Counts the work toward the bean's {@code maxEndpoints}. */
  LIBERTY_ACCEPT(Liberty.WORK, "workAccepted", 1),
  LIBERTY_RUN(Liberty.WORK, "run", 0),
  LIBERTY_STOP(Liberty.PACKAGE + "SibRaListener", "stop", 0),
  /** Asks the server for a thread. It runs on a thread that serves this consumer alone. */
  OPEN_MQ_DISPATCH("com/sun/messaging/jms/ra/MessageListener", "onMessage", 1),
  OPEN_MQ_RUN("com/sun/messaging/jms/ra/OnMessageRunner", "run", 0),
  /** Of any resource adapter: a bean is being stopped or undeployed. */
  DEACTIVATE("", "endpointDeactivation", 2);

  private static final ContainerMethod[] ALL = values();
  private static final Set<String> CLASSES = new HashSet<>();

  static {
    for (ContainerMethod method : ALL) {
      CLASSES.add(method.className);
    }
  }

  /** Empty for a method that is hooked in any class. */
  public final String className;

  public final String methodName;
  public final int parameters;

  ContainerMethod(String className, String methodName, int parameters) {
    this.className = className;
    this.methodName = methodName;
    this.parameters = parameters;
  }

  /** A site is the number that woven code passes for a method. */
  public static ContainerMethod at(int site) {
    return ALL[site];
  }

  /** Whether the class is hooked by its name, although it may not mention JMS. */
  public static boolean namesClass(String className) {
    return CLASSES.contains(className);
  }

  static @Nullable ContainerMethod of(String className, String name, String descriptor) {
    for (ContainerMethod method : ALL) {
      if (method.methodName.equals(name)
          && (method.className.isEmpty() || method.className.equals(className))
          && descriptor.matches("\\((L[^;]+;){" + method.parameters + "}\\)V")) {
        return method;
      }
    }
    return null;
  }

  int site() {
    return ordinal();
  }

  private static final class Liberty {
    static final String PACKAGE = "com/ibm/ws/sib/ra/inbound/impl/";
    static final String WORK = PACKAGE + "SibRaSingleProcessListener$SibRaWork";
  }
}
