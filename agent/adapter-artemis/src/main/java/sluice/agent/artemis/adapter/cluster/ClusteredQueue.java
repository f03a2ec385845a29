package sluice.agent.artemis.adapter.cluster;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;
import static sluice.agent.artemis.adapter.cluster.QueueLoads.waitingIn;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.postoffice.Binding;
import org.apache.activemq.artemis.core.postoffice.impl.BindingsImpl;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.ServerConsumer;
import org.apache.activemq.artemis.core.server.cluster.RemoteQueueBinding;
import org.apache.activemq.artemis.core.server.cluster.impl.RemoteQueueBindingImpl;
import org.apache.activemq.artemis.core.server.impl.QueueImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.MessageOrigin;
import sluice.agent.artemis.adapter.QueueTraits;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;
import sluice.agent.reflect.SideTable;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.fleet.RemoteWorkers;
import sluice.spi.host.DetachAction;
import sluice.spi.host.Printable;

/**
 * This broker's queue of a name that other brokers of the cluster have too. It keeps the backlog
 * for which {@link RemoteWorkers} have no room. While it does, it has a redistributor even beside
 * its own consumers, and all new messages pass through it, so that they leave in order.
 */
@ForReleases(since = "2.29")
public final class ClusteredQueue implements DetachAction {
  private static final SideTable<QueueImpl, ClusteredQueue> ALL = new SideTable<>();
  private static final Field REDISTRIBUTOR =
      RequiredMembers.field(QueueImpl.class, "redistributor");

  /** The broker adds a redistributor beside consumers only while this is set. */
  private static final Field HAS_UNMATCHED =
      RequiredMembers.field(QueueImpl.class, "hasUnMatchedPending");

  private static final long CHECK_MILLIS = SECONDS.toMillis(1);
  private static volatile boolean exist;

  private final WeakReference<QueueImpl> owner;
  private final Runnable wake;
  private final AtomicBoolean keepsBacklog = new AtomicBoolean();

  /** Whether a message was kept or redistributed since the last check. */
  private volatile boolean wasUsed;

  private ClusteredQueue(QueueImpl queue) {
    owner = new WeakReference<>(queue);
    DispatchTrigger trigger = RUNTIME.newTrigger(this::deliver);
    wake = trigger::wake;
  }

  static boolean exist() {
    return exist;
  }

  static ClusteredQueue of(QueueImpl queue) {
    exist = true;
    ClusteredQueue known = ALL.get(queue);
    return known != null ? known : ALL.put(queue, null, new ClusteredQueue(queue));
  }

  /** This broker's queue of the same name, if it has one that may keep a backlog for others. */
  static @Nullable QueueImpl localQueueOf(Binding remote, BindingsImpl all) {
    Binding local = all.getBinding(remote.getRoutingName().toString());
    return local == null ? null : ifShared(local.getBindable());
  }

  /** Begins to redistribute a backlog that has formed without this class, as before a restart. */
  public static void offerBacklog(@Nullable Queue local, RemoteQueueBinding remote) {
    QueueImpl queue = ifShared(local);
    if (queue != null
        && queue.getConsumerCount() > 0
        && isKnown(remote)
        && waitingIn(queue) > 0
        && mayRedistribute(queue)) {
      of(queue).keepBacklog(queue);
    }
  }

  /** The queue, if any broker's consumer may get any of its messages. */
  private static @Nullable QueueImpl ifShared(@Nullable Object local) {
    if (!(local instanceof QueueImpl)) {
      return null;
    }
    QueueImpl queue = (QueueImpl) local;
    return QueueTraits.isOrdinary(queue)
            && QueueTraits.dependsOnArrivalAs(queue) == null
            && !QueueTraits.isSubscription(queue)
            && !QueueTraits.needsConsumer(queue)
            && !queue.isExclusive()
            && queue.getFilter() == null
            && queue.getName().equals(queue.getAddress())
        ? queue
        : null;
  }

  /**
   * Takes credit for a new message to go straight to the other broker. If false, it may come here.
   */
  boolean tryRoute(
      QueueImpl queue, RemoteQueueBindingImpl remote, Message message, BindingsImpl all) {
    if (!needsCredit(queue, remote, message, all) || queue.isPaused() || !mayRedistribute(queue)) {
      return true;
    }
    if (!keepsBacklog.get() && waitingIn(queue) == 0 && takeCredit(queue, remote)) {
      return true;
    }
    keepBacklog(queue);
    return false;
  }

  /** Takes credit for a waiting message to go to the other broker, and returns whether it may. */
  boolean tryRedistribute(
      QueueImpl queue, RemoteQueueBindingImpl remote, Message message, BindingsImpl all) {
    boolean needsCredit = needsCredit(queue, remote, message, all);
    // It stays for the workers here unless others are known to be free, and is moved only once.
    if (queue.hasMatchingConsumer(message)
        && keepsBacklog.get()
        && (!needsCredit || MessageOrigin.isForwarded(message))) {
      return false;
    }
    boolean goes = !needsCredit || takeCredit(queue, remote);
    wasUsed |= goes;
    return goes;
  }

  @Override
  public boolean handBack() {
    QueueImpl queue = owner.get();
    if (queue != null && keepsBacklog.getAndSet(false)) {
      endRedistribution(queue);
    }
    return true;
  }

  /** Whether it is known how busy all workers are, and one elsewhere could take the message. */
  private static boolean needsCredit(
      QueueImpl queue, RemoteQueueBindingImpl remote, Message message, BindingsImpl all) {
    if (message.getGroupID() != null || !isKnown(remote) || !remote.getFilters().isEmpty()) {
      return false;
    }
    boolean hasOtherWay = queue.hasMatchingConsumer(message);
    for (Binding other : all.getBindings()) {
      if (other != remote
          && other instanceof RemoteQueueBinding
          && other.getRoutingName().equals(remote.getRoutingName())
          && other.isConnected()
          && other.isHighAcceptPriority(message)) {
        if (!isKnown((RemoteQueueBinding) other)) {
          return false;
        }
        hasOtherWay = true;
      }
    }
    return hasOtherWay;
  }

  /** Nothing is known of a broker that is reached through another. */
  private static boolean isKnown(RemoteQueueBinding remote) {
    return remote.getDistance() == 1
        && RUNTIME.remoteWorkers().areKnownAt(brokerOf(remote), remote.getRoutingName().toString());
  }

  /** A message that is kept here must be able to leave again, as the broker is configured. */
  private static boolean mayRedistribute(QueueImpl queue) {
    long delay =
        BrokerInternals.serverOf(queue)
            .getAddressSettingsRepository()
            .getMatch(queue.getAddress().toString())
            .getRedistributionDelay();
    if (delay < 0) {
      LOG.leftAlone(
          "no redistribution",
          "the cluster deals a queue's messages in turn, also to busy brokers, since its address has no"
              + " redistribution-delay (first seen on "
              + Printable.quoted(queue.getName().toString())
              + ")");
    }
    return delay == 0
        || (delay > 0
            && (queue.getConsumerCount() > 0
                || RequiredMembers.readOrNull(REDISTRIBUTOR, queue) != null));
  }

  private boolean takeCredit(Queue queue, RemoteQueueBindingImpl remote) {
    String broker = brokerOf(remote);
    String name = queue.getName().toString();
    boolean hasRoom = RUNTIME.remoteWorkers().haveRoom(broker, name, wake);
    if (hasRoom) {
      RUNTIME.remoteWorkers().sent(broker, name);
    }
    return hasRoom;
  }

  private void keepBacklog(QueueImpl queue) {
    wasUsed = true;
    if (keepsBacklog.compareAndSet(false, true)) {
      AGENT.onDetach(this);
      checkOnExecutor(queue);
    }
  }

  /** The sender's thread may hold another queue's monitor, so this one's is taken elsewhere. */
  private void checkOnExecutor(@Nullable QueueImpl queue) {
    try {
      if (queue != null) {
        queue.getExecutor().execute(() -> check(queue));
      }
    } catch (RejectedExecutionException brokerStopping) {
      keepsBacklog.set(false);
    }
  }

  /** Runs each second, since the broker removes the redistributor whenever a consumer comes. */
  private void check(QueueImpl queue) {
    try {
      boolean isNeeded = wasUsed || waitingIn(queue) > 0;
      wasUsed = false;
      if (!keepsBacklog.get()) {
        return;
      }
      if (isNeeded && RUNTIME.remoteWorkers().areKnown()) {
        beginRedistribution(queue);
        AGENT.after(CHECK_MILLIS, () -> checkOnExecutor(owner.get()));
        return;
      }
      endRedistribution(queue);
      keepsBacklog.set(false);
      if (wasUsed) {
        keepBacklog(queue); // A message was kept just now.
      }
    } catch (RuntimeException | Error fault) {
      keepsBacklog.set(false);
      LOG.fault("routing in a cluster", fault);
    }
  }

  private static void beginRedistribution(QueueImpl queue) {
    synchronized (queue) {
      if (RequiredMembers.readOrNull(REDISTRIBUTOR, queue) == null) {
        RequiredMembers.write(HAS_UNMATCHED, queue, true);
      }
      queue.addRedistributor(0);
    }
  }

  /**
   * The broker itself wants a redistributor where no consumer, or no consumer's filter, matches.
   */
  private static void endRedistribution(QueueImpl queue) {
    synchronized (queue) {
      if (queue.getConsumers().stream()
          .anyMatch(
              consumer -> consumer instanceof ServerConsumer && consumer.getFilter() == null)) {
        queue.cancelRedistributor();
      }
    }
  }

  private boolean deliver() {
    QueueImpl queue = owner.get();
    if (queue != null) {
      queue.deliverAsync();
    }
    return false;
  }

  /** The id of the next broker, with which the name of a store-and-forward queue ends. */
  private static String brokerOf(RemoteQueueBinding remote) {
    String name = remote.getQueue().getName().toString();
    return name.substring(name.lastIndexOf('.') + 1);
  }
}
