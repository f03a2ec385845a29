package sluice.agent.qpid.adapter;

import java.lang.reflect.Field;
import java.util.Set;
import org.apache.qpid.server.message.ServerMessage;
import org.apache.qpid.server.model.Exchange;
import org.apache.qpid.server.model.LifetimePolicy;
import org.apache.qpid.server.model.Queue;
import org.apache.qpid.server.queue.AbstractQueue;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.message.Address;

/**
 * Names Broker-J's queues and exchanges as policies see them. An exchange is one topic, except for
 * {@code amq.topic}, on which each routing key is a topic.
 */
public final class Destinations {
  private static final String KEYED_EXCHANGE = "amq.topic";
  private static final String KEYED_PREFIX = KEYED_EXCHANGE + "/";

  /** The queues and exchanges that have a queue as their alternate, for their dead letters. */
  private static final Field REFERRERS = RequiredMembers.field(AbstractQueue.class, "_referrers");

  private Destinations() {}

  public static Address ofQueue(Queue<?> queue) {
    Address address = Address.of(Address.Kind.QUEUE, queue.getName());
    if (!((Set<?>) RequiredMembers.read(REFERRERS, queue)).isEmpty()) {
      return address.asReserved();
    }
    return isTemporary(queue.getName(), queue.getLifetimePolicy())
        ? address.asTemporary()
        : address;
  }

  /** The topic of a message that the exchange routes with that key. */
  public static Address ofTopic(Exchange<?> exchange, String routingKey) {
    String name = exchange.getName();
    Address address =
        Address.of(
            Address.Kind.TOPIC,
            hasTopicPerKey(exchange) && !routingKey.isEmpty() ? routingKey : name);
    return isTemporary(name, exchange.getLifetimePolicy()) ? address.asTemporary() : address;
  }

  public static boolean hasTopicPerKey(Exchange<?> exchange) {
    return exchange.getName().equals(KEYED_EXCHANGE);
  }

  /**
   * The key with which a message went through {@code amq.topic}, as far as the message shows it.
   */
  public static String routingKeyOf(ServerMessage<?> message) {
    String to = message.getTo();
    return to != null && to.startsWith(KEYED_PREFIX)
        ? to.substring(KEYED_PREFIX.length())
        : message.getInitialRoutingAddress();
  }

  /** The broker names a temporary destination "TempQueue" or "TempTopic", and a UUID. */
  private static boolean isTemporary(String name, LifetimePolicy lifetime) {
    return lifetime != LifetimePolicy.PERMANENT
        && (name.startsWith("TempQueue") || name.startsWith("TempTopic"));
  }
}
