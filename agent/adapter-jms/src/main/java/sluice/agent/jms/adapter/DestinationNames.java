package sluice.agent.jms.adapter;

import javax.jms.Destination;
import javax.jms.JMSException;
import javax.jms.Queue;
import javax.jms.TemporaryQueue;
import javax.jms.TemporaryTopic;
import javax.jms.Topic;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.ThreadState;
import sluice.spi.message.Address;

/** Converts a JMS destination to the address that policies match on. */
final class DestinationNames {
  private DestinationNames() {}

  /** Converts the destination, reusing the calling thread's last address if that is the same. */
  static Address of(Destination destination, @Nullable ThreadState caller) throws JMSException {
    String queue = destination instanceof Queue ? ((Queue) destination).getQueueName() : null;
    String topic = destination instanceof Topic ? ((Topic) destination).getTopicName() : null;
    Address.Kind kind =
        (queue == null) == (topic == null)
            ? Address.Kind.EITHER
            : queue != null ? Address.Kind.QUEUE : Address.Kind.TOPIC;
    String name = bare(queue != null ? queue : topic != null ? topic : destination.toString());
    if (destination instanceof TemporaryQueue || destination instanceof TemporaryTopic) {
      return Address.of(kind, name).asTemporary();
    }
    int separator = name.indexOf("::");
    if (separator > 0) {
      return Address.of(kind, name.substring(0, separator)).through(name.substring(separator + 2));
    }
    Address last = caller == null ? null : caller.lastAddress;
    Address address = last != null && last.isPlain(kind, name) ? last : Address.of(kind, name);
    if (caller != null) {
      caller.lastAddress = address;
    }
    return address;
  }

  /** IBM MQ writes {@code queue://MANAGER/NAME?options} and {@code topic://NAME?options}. */
  private static String bare(String name) {
    boolean queue = name.startsWith("queue://");
    if (!queue && !name.startsWith("topic://")) {
      return name;
    }
    int start = name.indexOf("//") + 2;
    int options = name.indexOf('?');
    String path = name.substring(start, options < 0 ? name.length() : options);
    return queue ? path.substring(path.indexOf('/') + 1) : path;
  }
}
