package sluice.agent.artemis.adapter;

import java.lang.ref.WeakReference;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.postoffice.impl.PostOfficeImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.AddressInfo;
import org.apache.activemq.artemis.utils.CompositeAddress;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;
import sluice.spi.message.NameSyntax;

/**
 * Works out the destination that policies see for each message of one Artemis queue. An anycast
 * address is a queue, and a multicast address is a topic.
 */
public final class AddressResolver {
  /** The regular expression of a UUID, which clients and the broker use in generated names. */
  public static final String UUID = "\\p{XDigit}{8}(-\\p{XDigit}{4}){3}-\\p{XDigit}{12}";

  /** How clients name a temporary topic: by a UUID, or in OpenWire by a connection and a number. */
  private static final Pattern GENERATED_NAME = Pattern.compile(".*(" + UUID + "|:\\d{1,19})");

  private final boolean forwardsToCluster;
  private Address.Kind kind;
  private final @Nullable String ownQueue;
  private final boolean temporary;
  private final boolean deadLetters;
  private final SimpleString notifications;
  private final boolean divertTarget;
  private final NameSyntax syntax;
  private final WeakReference<ActiveMQServer> server;

  // These describe the message that was resolved last.
  private SimpleString sentTo;
  private @Nullable Object previousBinding;
  private @Nullable Object previousAddress;
  private Address current;
  private boolean control;

  public AddressResolver(Queue queue, ActiveMQServer server) {
    sentTo = queue.getAddress();
    boolean anycast = queue.getRoutingType() == RoutingType.ANYCAST;
    this.server = new WeakReference<>(server);
    forwardsToCluster = queue.isInternalQueue();
    kind = anycast ? Address.Kind.QUEUE : Address.Kind.TOPIC;
    // A plain topic subscriber has a temporary queue too, but with a name that nobody chose.
    ownQueue =
        !forwardsToCluster && (anycast || !queue.isTemporary()) ? queue.getName().toString() : null;
    temporary = isTemporary(queue, server);
    deadLetters = takesDeadLetters(sentTo, server);
    divertTarget = Diverts.isTarget(server, sentTo);
    syntax = WildcardSyntax.of(server);
    notifications = server.getConfiguration().getManagementNotificationAddress();
    current = describe();
  }

  public Address current() {
    return current;
  }

  /** Whether a divert may bring messages that policies know by another name too. */
  public boolean isDivertTarget() {
    return divertTarget;
  }

  /** Whether the message, which must be the one resolved last, is the broker's own traffic. */
  public boolean isControl(Message message) {
    return control && MessageOrigin.codeOf(message) == 0;
  }

  public Address of(Message message) {
    SimpleString name = message.getAddressSimpleString();
    if (name == null || deadLetters) {
      return current;
    }

    Object binding = Diverts.previousBindingOf(message);
    Object from = binding == null ? null : message.getBrokerProperty(Message.HDR_ORIGINAL_ADDRESS);
    if (!name.equals(sentTo)
        || !Objects.equals(binding, previousBinding)
        || !Objects.equals(from, previousAddress)) {
      sentTo = name;
      previousBinding = binding;
      previousAddress = from;
      if (forwardsToCluster) { // That queue is multicast, whatever it carries.
        kind = routingOf(message) == RoutingType.ANYCAST ? Address.Kind.QUEUE : Address.Kind.TOPIC;
      }
      current = describe();
    }
    return current;
  }

  /** Whether the address carries the broker's own traffic. */
  public static boolean isControl(SimpleString address, SimpleString notifications) {
    String name = address.toString();
    return address.equals(notifications)
        || name.startsWith("ActiveMQ.Advisory.")
        || name.startsWith("$sys.");
  }

  /**
   * Whether the queue belongs to a temporary destination. The queue of a non-durable subscriber to
   * an ordinary topic does not.
   */
  public static boolean isTemporary(Queue queue, ActiveMQServer server) {
    return queue.getRoutingType() == RoutingType.ANYCAST
        ? queue.isTemporary()
        : isTemporary(server.getAddressInfo(queue.getAddress()));
  }

  /**
   * Whether the address is a temporary destination. The broker's flag is not enough: it is also set
   * on an ordinary topic that was created for a subscriber's temporary queue.
   */
  public static boolean isTemporary(@Nullable AddressInfo address) {
    return address != null
        && address.isTemporary()
        && (address.getRoutingType() == RoutingType.ANYCAST
            || GENERATED_NAME.matcher(address.getName().toString()).matches());
  }

  /**
   * Whether the address receives dead letters or expired messages. All settings are searched, since
   * the ones that name it belong to the addresses that the messages come from.
   */
  private static boolean takesDeadLetters(SimpleString address, ActiveMQServer server) {
    return server.getAddressSettingsRepository().values().stream()
        .flatMap(
            settings -> Stream.of(settings.getDeadLetterAddress(), settings.getExpiryAddress()))
        .anyMatch(
            named -> named != null && CompositeAddress.extractAddressName(named).equals(address));
  }

  /** A message that names no routing type, as one sent in AMQP may, has that of its address. */
  private @Nullable RoutingType routingOf(Message message) {
    ActiveMQServer broker = server.get();
    if (message.getRoutingType() != null || broker == null) {
      return message.getRoutingType();
    }
    // The post office's own look-up takes its lock, which comes before a queue's.
    AddressInfo info =
        ((PostOfficeImpl) broker.getPostOffice())
            .getAddressManager()
            .getAddressInfo(CompositeAddress.extractAddressName(sentTo));
    return info == null ? null : info.getRoutingType();
  }

  private @Nullable Address origin() {
    ActiveMQServer broker = server.get();
    return broker == null || previousBinding == null || previousAddress == null
        ? null
        : Diverts.originOf(broker, previousBinding, previousAddress, sentTo);
  }

  private Address describe() {
    // A producer may name one queue of the address.
    String name = CompositeAddress.extractAddressName(sentTo.toString());
    control = isControl(sentTo, notifications);
    Address address = Address.of(kind, name).in(syntax);
    address = ownQueue == null || ownQueue.equals(name) ? address : address.through(ownQueue);
    Address origin = origin();
    address = origin == null ? address : address.divertedFrom(origin);
    address = temporary ? address.asTemporary() : address;
    return deadLetters || control ? address.asReserved() : address;
  }
}
