package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.AddressInfo;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Address;

/** Puts the messages of one queue in the policy's terms: anycast is a queue, multicast a topic. */
public final class Addresses {
  private final boolean forwardsToCluster;
  private Address.Kind kind;
  private final @Nullable String ownQueue;
  private final boolean temporary;
  private final boolean deadLetters;
  private final SimpleString notifications;
  private SimpleString sentTo;
  private Address current;
  private boolean control;

  public Addresses(Queue queue, ActiveMQServer server) {
    sentTo = queue.getAddress();
    boolean anycast = queue.getRoutingType() == RoutingType.ANYCAST;
    AddressInfo info = server.getAddressInfo(sentTo);
    AddressSettings settings = server.getAddressSettingsRepository().getMatch(sentTo.toString());
    forwardsToCluster = queue.isInternalQueue();
    kind = anycast ? Address.Kind.QUEUE : Address.Kind.TOPIC;
    // A plain topic subscriber has a temporary queue too, but with a name that nobody chose.
    ownQueue = anycast || !queue.isTemporary() ? queue.getName().toString() : null;
    temporary = anycast ? queue.isTemporary() : info != null && info.isTemporary();
    deadLetters =
        sentTo.equals(settings.getDeadLetterAddress())
            || sentTo.equals(settings.getExpiryAddress());
    notifications = server.getConfiguration().getManagementNotificationAddress();
    current = describe();
  }

  public Address current() {
    return current;
  }

  /** Whether the latest message is the broker's own traffic. */
  public boolean isControl() {
    return control;
  }

  public Address of(Message message) {
    SimpleString name = message.getAddressSimpleString();
    if (name != null && !deadLetters && !name.equals(sentTo)) {
      sentTo = name;
      if (forwardsToCluster) { // That queue is multicast, whatever it carries.
        kind =
            message.getRoutingType() == RoutingType.ANYCAST
                ? Address.Kind.QUEUE
                : Address.Kind.TOPIC;
      }
      current = describe();
    }
    return current;
  }

  /** Whether the address carries the broker's own traffic, or a fleet's. */
  public static boolean isControl(SimpleString address, SimpleString notifications) {
    String name = address.toString();
    return address.equals(notifications)
        || name.startsWith("ActiveMQ.Advisory.")
        || name.startsWith("$sys.")
        || name.startsWith(Address.FLEET_TOPICS);
  }

  private Address describe() {
    String name = sentTo.toString();
    control = isControl(sentTo, notifications);
    Address address = Address.of(kind, name);
    address = ownQueue == null || ownQueue.equals(name) ? address : address.through(ownQueue);
    address = temporary ? address.asTemporary() : address;
    return deadLetters || control ? address.asReserved() : address;
  }
}
