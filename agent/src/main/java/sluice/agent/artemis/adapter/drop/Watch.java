package sluice.agent.artemis.adapter.drop;

import java.util.regex.Pattern;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.MessageReference;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.Addresses;
import sluice.agent.artemis.adapter.Clients;
import sluice.agent.artemis.adapter.Internals;
import sluice.agent.artemis.adapter.MessageFields;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.artemis.adapter.order.Spot;
import sluice.agent.runtime.SideTable;
import sluice.enforcement.Waitlist;
import sluice.policy.match.Address;
import sluice.policy.match.Client;

/** Ties one queue to its waitlist. Its monitor is taken after the queue's. */
public final class Watch {
  private static final Pattern GENERATED_NAME = Pattern.compile(Addresses.UUID);
  private static final SideTable<Queue, Watch> ALL = new SideTable<>();

  /** Until then, no message pays for a look-up. */
  private static volatile boolean everNeeded;

  public final Waitlist line;
  private final Addresses addresses;
  private final MessageFields fields = new MessageFields();

  private Watch(QueueImpl queue) {
    line = Internals.ENFORCER.waitlist(new Sweeper(queue));
    addresses = new Addresses(queue, Internals.serverOf(queue));
    if (QueueTraits.isSubscription(queue)) {
      line.serve(null);
    }
  }

  /** Null as long as no policy has asked for one, and while the queue is no ordinary one. */
  public static @Nullable Watch of(Queue queue) {
    if (!isNeeded() || !QueueTraits.isOrdinary(queue)) {
      return null;
    }
    Watch known = ALL.get(queue);
    if (known != null || !Internals.ENFORCER.watchesLines()) {
      return known;
    }
    everNeeded = true;
    Watch fresh = new Watch((QueueImpl) queue);
    Address own = fresh.addresses.current();
    Watch watch = ALL.put(queue, null, fresh);
    queue
        .getConsumers()
        .forEach(consumer -> watch.attend(queue, consumer, queue.getConsumerCount() > 1));
    watch.line.meet(own);
    return watch;
  }

  static boolean isNeeded() {
    return everNeeded || Internals.ENFORCER.watchesLines();
  }

  /** Rules that pick a consumer count only where no other client could take the message. */
  void attend(Queue queue, Consumer consumer, boolean hasCompany) {
    Client client =
        consumer instanceof ServerConsumerImpl && !hasCompany && QueueTraits.isSubscription(queue)
            ? Clients.of(Internals.sessionOf((ServerConsumerImpl) consumer))
            : Client.UNKNOWN;
    line.serve(client != Client.UNKNOWN && belongsTo(client, queue) ? client : Client.UNKNOWN);
  }

  synchronized void arrived(Message message) {
    fields.lookAt(message, 0);
    try {
      line.arrived(
          addresses.of(message), fields, message.getMessageID(), WireSize.CORE.of(message));
    } finally {
      fields.lookAt(null, 0);
    }
  }

  synchronized void cameIntoView(MessageReference reference) {
    Message read = Spot.toRead(reference);
    Address address = addresses.of(read);
    fields.lookAt(read, reference.getDeliveryCount());
    try {
      line.cameIntoView(address, fields);
    } finally {
      fields.lookAt(null, 0);
    }
  }

  synchronized boolean limitsDelayOf(Message message) {
    return line.limitsDelay(addresses.of(message));
  }

  /**
   * The broker does not mark a subscription as unshared, but each protocol names one in its own
   * way.
   */
  private static boolean belongsTo(Client client, Queue queue) {
    String name = queue.getName().toString();
    return queue.getMaxConsumers() == 1
        || (queue.isTemporary() && GENERATED_NAME.matcher(name).matches())
        || QueueTraits.isNamedAfter(queue, client);
  }
}
