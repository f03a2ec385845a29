package sluice.agent.jms.instrument;

import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * The JMS methods that are hooked in whatever class implements them. In a descriptor, {@code $}
 * stands for the JMS package.
 */
@SuppressWarnings("EnumOrdinal") // Sites last only as long as the JVM.
public enum JmsMethod {
  SEND(Kind.SEND, "MessageProducer", "send(L$Message;)V"),
  SEND_QOS(Kind.SEND, "MessageProducer", "send(L$Message;IIJ)V"),
  SEND_TO(Kind.SEND, "MessageProducer", "send(L$Destination;L$Message;)V"),
  SEND_TO_QOS(Kind.SEND, "MessageProducer", "send(L$Destination;L$Message;IIJ)V"),
  SEND_NOTIFY(Kind.SEND, "MessageProducer", "send(L$Message;L$CompletionListener;)V"),
  SEND_QOS_NOTIFY(Kind.SEND, "MessageProducer", "send(L$Message;IIJL$CompletionListener;)V"),
  SEND_TO_NOTIFY(
      Kind.SEND, "MessageProducer", "send(L$Destination;L$Message;L$CompletionListener;)V"),
  SEND_TO_QOS_NOTIFY(
      Kind.SEND, "MessageProducer", "send(L$Destination;L$Message;IIJL$CompletionListener;)V"),
  SEND_TO_QUEUE(Kind.SEND, "QueueSender", "send(L$Queue;L$Message;)V"),
  SEND_TO_QUEUE_QOS(Kind.SEND, "QueueSender", "send(L$Queue;L$Message;IIJ)V"),
  PUBLISH(Kind.SEND, "TopicPublisher", "publish(L$Message;)V"),
  PUBLISH_QOS(Kind.SEND, "TopicPublisher", "publish(L$Message;IIJ)V"),
  PUBLISH_TO(Kind.SEND, "TopicPublisher", "publish(L$Topic;L$Message;)V"),
  PUBLISH_TO_QOS(Kind.SEND, "TopicPublisher", "publish(L$Topic;L$Message;IIJ)V"),

  PRODUCE_MESSAGE(Kind.PRODUCE, "JMSProducer", "send(L$Destination;L$Message;)L$JMSProducer;"),
  PRODUCE_TEXT(Kind.PRODUCE, "JMSProducer", "send(L$Destination;Ljava/lang/String;)L$JMSProducer;"),
  PRODUCE_MAP(Kind.PRODUCE, "JMSProducer", "send(L$Destination;Ljava/util/Map;)L$JMSProducer;"),
  PRODUCE_BYTES(Kind.PRODUCE, "JMSProducer", "send(L$Destination;[B)L$JMSProducer;"),
  PRODUCE_OBJECT(
      Kind.PRODUCE, "JMSProducer", "send(L$Destination;Ljava/io/Serializable;)L$JMSProducer;"),

  RECEIVE(Kind.RECEIVE, "MessageConsumer JMSConsumer", "receive()L$Message;"),
  RECEIVE_WITHIN(Kind.RECEIVE, "MessageConsumer JMSConsumer", "receive(J)L$Message;"),
  RECEIVE_NOW(Kind.RECEIVE, "MessageConsumer JMSConsumer", "receiveNoWait()L$Message;"),
  RECEIVE_BODY(Kind.RECEIVE, "JMSConsumer", "receiveBody(Ljava/lang/Class;)Ljava/lang/Object;"),
  RECEIVE_BODY_WITHIN(
      Kind.RECEIVE, "JMSConsumer", "receiveBody(Ljava/lang/Class;J)Ljava/lang/Object;"),
  RECEIVE_BODY_NOW(
      Kind.RECEIVE, "JMSConsumer", "receiveBodyNoWait(Ljava/lang/Class;)Ljava/lang/Object;"),

  BROWSE(Kind.BROWSE, "QueueBrowser", "getEnumeration()Ljava/util/Enumeration;"),

  CLOSE(
      Kind.CLOSE,
      "Connection Session MessageProducer MessageConsumer QueueBrowser JMSContext JMSConsumer",
      "close()V"),
  STOP(Kind.CLOSE, "Connection JMSContext", "stop()V"),

  COMMIT(Kind.SETTLE, "Session JMSContext", "commit()V"),
  ROLL_BACK(Kind.SETTLE, "Session JMSContext", "rollback()V"),

  /** Stands for every method that returns a new connection or context. */
  OPEN(Kind.OPEN, "ConnectionFactory XAConnectionFactory", "create"),

  /** A moment inside a receive: the provider has its message, and has not acknowledged it. */
  DEQUEUED(Kind.NOTICE, "MessageConsumer", "receive"),

  /**
   * A moment after a receive: a listener container has finished with the message that it polled.
   */
  POLL_ENDED(Kind.NOTICE, "MessageConsumer", "receive"),
  /** A moment in a pooled session of Classic's: it has taken its next message, or found none. */
  SESSION_DEQUEUED(Kind.NOTICE, "Session", "run"),
  /** A resource adapter is about to have the container begin a bean's transaction. */
  BEFORE_DELIVERY(Kind.NOTICE, "MessageListener", "onMessage"),
  /** It is about to have the container end that transaction. */
  AFTER_DELIVERY(Kind.NOTICE, "MessageListener", "onMessage");

  /** What Sluice does about a method. The last three are only noted, never intercepted. */
  public enum Kind {
    SEND,
    PRODUCE,
    RECEIVE,
    BROWSE,
    CLOSE,
    SETTLE,
    OPEN,
    NOTICE
  }

  private static final JmsMethod[] ALL = values();

  public final Kind kind;

  /** Whether it has the delivery mode, priority and time to live as arguments. */
  public final boolean givesQos;

  public final boolean givesDestination;

  private final String interfaces;
  private final String signature;

  JmsMethod(Kind kind, String interfaces, String signature) {
    this.kind = kind;
    this.interfaces = interfaces;
    this.signature = signature;
    this.givesQos = signature.contains("IIJ");
    this.givesDestination =
        signature.contains("$Destination;")
            || signature.contains("$Queue;")
            || signature.contains("$Topic;");
  }

  /** A site is the number that woven code passes for a method in one namespace. */
  public static JmsMethod at(int site) {
    return ALL[site >> 1];
  }

  public int siteIn(Namespace namespace) {
    return ordinal() << 1 | namespace.site();
  }

  /** For a send, the form that has the quality of service as arguments. */
  public JmsMethod withQos() {
    return givesQos ? this : ALL[ordinal() + 1];
  }

  public List<String> interfacesIn(Namespace namespace) {
    return Stream.of(interfaces.split(" ", -1))
        .map(name -> namespace.prefix + name)
        .collect(Collectors.toList());
  }

  /** Its name and descriptor. */
  public String signatureIn(Namespace namespace) {
    return signature.replace("$", namespace.prefix);
  }
}
