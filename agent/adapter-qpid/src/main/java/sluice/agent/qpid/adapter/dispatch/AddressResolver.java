package sluice.agent.qpid.adapter.dispatch;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.qpid.server.message.ServerMessage;
import org.apache.qpid.server.model.Exchange;
import org.apache.qpid.server.model.LifetimePolicy;
import org.apache.qpid.server.model.PublishingLink;
import org.apache.qpid.server.model.Queue;
import org.apache.qpid.server.queue.AbstractQueue;
import org.jspecify.annotations.Nullable;
import sluice.agent.qpid.adapter.Destinations;
import sluice.agent.reflect.RequiredMembers;
import sluice.spi.message.Address;

/**
 * Works out the destination that policies see for each message of one queue. The broker does not
 * record the way that a message came, so that is taken from the queue's bindings. What the message
 * says only chooses among those.
 */
final class AddressResolver {
  /** Begins the name of the queue that the broker makes for a topic's AMQP 1.0 subscriber. */
  private static final String SUBSCRIPTION_PREFIX = "qpidsub_/";

  /** The exchanges that are bound to a queue, and the links of its producers, as a map's keys. */
  private static final Field SENDERS = RequiredMembers.field(AbstractQueue.class, "_linkedSenders");

  private final WeakReference<Queue<?>> queue;
  private final Address own;
  private final boolean isSubscription;

  /** Whether policies can name the queue. One that ends with its subscriber has a random name. */
  private final boolean isLasting;

  /** Each way that has ever led into the queue, since messages outlast a binding. */
  private final Map<String, Source> everBound = new HashMap<>();

  private int bindings = -1;
  private List<Source> sources = Collections.emptyList();

  AddressResolver(Queue<?> queue) {
    this.queue = new WeakReference<>(queue);
    own = Destinations.ofQueue(queue);
    isSubscription = own.name.startsWith(SUBSCRIPTION_PREFIX);
    isLasting = queue.getLifetimePolicy() == LifetimePolicy.PERMANENT;
    followBindings();
  }

  /** The likely address of the next message. */
  Address current() {
    return sources.isEmpty() || (isLasting && !isSubscription) ? own : sources.get(0).latest;
  }

  Address of(ServerMessage<?> message) {
    followBindings();
    if (sources.isEmpty()) {
      return own;
    }
    if (isSubscription && sources.size() == 1) {
      return sources.get(0).addressOf(message);
    }
    String to = message.getTo();
    for (int i = 0; to != null && i < sources.size(); i++) {
      if (sources.get(i).isNamedBy(to)) {
        return sources.get(i).addressOf(message);
      }
    }
    // A message that names neither the queue nor an exchange is taken to have come by a binding.
    return own.name.equals(to) || own.name.equals(message.getInitialRoutingAddress())
        ? own
        : sources.get(0).addressOf(message);
  }

  /**
   * Every address that the message may have, for a decision that must not rest on a guess. Null if
   * it may have come through a wildcard, with a key that it does not show.
   */
  @Nullable List<Address> allPossibleOf(ServerMessage<?> message) {
    bindings = -1; // One binding may have replaced another.
    List<Address> possible = new ArrayList<>();
    possible.add(of(message));
    String to = message.getTo();
    boolean namesSource =
        to != null && everBound.values().stream().anyMatch(source -> source.isNamedBy(to));
    for (Source source : everBound.values()) {
      if ((to != null && namesSource) ? source.isNamedBy(to) : !own.name.equals(to)) {
        if (source.hasSeveralTopics && Destinations.routingKeyOf(message).isEmpty()) {
          return null;
        }
        possible.add(source.addressOf(message));
      }
    }
    return possible;
  }

  /** A direct exchange is the usual way into a queue, so it counts only for a subscription. */
  private void followBindings() {
    Queue<?> bound = queue.get();
    if (bound == null || bound.getBindingCount() == bindings || own.isReserved()) {
      return;
    }
    bindings = bound.getBindingCount();
    List<Source> found = new ArrayList<>();
    for (Object sender : ((Map<?, ?>) RequiredMembers.read(SENDERS, bound)).keySet()) {
      if (sender instanceof Exchange
          && (isSubscription || !((Exchange<?>) sender).getType().equals("direct"))) {
        found.add(new Source((Exchange<?>) sender, bound));
      }
    }
    // Messages that came by a binding outlast it.
    sources = found.isEmpty() ? sources : found;
    sources.forEach(source -> everBound.putIfAbsent(source.exchange + "/" + source.key, source));
  }

  /** An exchange that is bound to the queue. */
  private final class Source {
    private final String exchange;
    private final String key;

    /** Whether it can bring messages of several topics. */
    private final boolean hasSeveralTopics;

    private Address latest;

    Source(Exchange<?> from, Queue<?> to) {
      exchange = from.getName();
      List<PublishingLink> links = new ArrayList<>(from.getPublishingLinks(to));
      key = links.size() == 1 ? links.get(0).getName() : "";
      boolean isExact = !key.isEmpty() && !key.contains("*") && !key.contains("#");
      hasSeveralTopics = Destinations.hasTopicPerKey(from) && !isExact;
      latest = throughQueue(Destinations.ofTopic(from, isExact ? key : ""));
    }

    boolean isNamedBy(String to) {
      return to.startsWith(exchange)
          && (to.length() == exchange.length() || to.charAt(exchange.length()) == '/');
    }

    Address addressOf(ServerMessage<?> message) {
      if (hasSeveralTopics) {
        String shown = Destinations.routingKeyOf(message);
        String topic = shown.isEmpty() ? exchange : shown;
        if (!topic.equals(latest.name)) {
          latest = throughQueue(Address.of(Address.Kind.TOPIC, topic));
        }
      }
      return latest;
    }

    private Address throughQueue(Address topic) {
      return isLasting || !(isSubscription || own.isTemporary()) ? topic.through(own.name) : topic;
    }
  }
}
