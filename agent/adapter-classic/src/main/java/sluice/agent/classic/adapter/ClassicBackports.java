package sluice.agent.classic.adapter;

import static java.util.Objects.requireNonNull;

import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.filter.DestinationMap;
import org.apache.activemq.filter.DestinationMapEntry;
import org.apache.activemq.network.ConditionalNetworkBridgeFilterFactory;
import org.apache.activemq.network.NetworkConnector;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.OptionalMembers;
import sluice.agent.reflect.RequiredMembers;

/**
 * Stand-ins for methods that Classic 5.16 has and older releases lack. No source code calls them:
 * {@link sluice.agent.instrument.Backports} redirects a call here on a release without the method.
 */
@ForReleases(since = "5.14", before = "5.16")
public final class ClassicBackports {
  private static final Field DESTINATIONS =
      RequiredMembers.field(AbstractSubscription.class, "destinations");
  private static final Method CHOOSE = RequiredMembers.method(DestinationMap.class, "chooseValue");

  private ClassicBackports() {}

  @SuppressWarnings("unchecked")
  public static CopyOnWriteArrayList<Destination> getDestinations(
      AbstractSubscription subscription) {
    return (CopyOnWriteArrayList<Destination>) RequiredMembers.read(DESTINATIONS, subscription);
  }

  /** Each kind of subscription used to have a field of its own. */
  public static AtomicInteger getPrefetchExtension(AbstractSubscription subscription) {
    return (AtomicInteger) requireNonNull(OptionalMembers.read(subscription, "prefetchExtension"));
  }

  /** A plain topic subscription used to have no such setting, and always extended its prefetch. */
  public static boolean isUsePrefetchExtension(AbstractSubscription subscription) {
    return !Boolean.FALSE.equals(OptionalMembers.read(subscription, "usePrefetchExtension"));
  }

  /** It used to be declared to return any object. */
  public static @Nullable DestinationMapEntry<?> chooseValue(
      DestinationMap map, ActiveMQDestination destination) {
    return (DestinationMapEntry<?>) RequiredMembers.call(CHOOSE, map, destination);
  }

  /** The separator in a bridge's client ids used to be fixed. */
  public static String getClientIdToken(NetworkConnector connector) {
    return "_";
  }

  /** Replay used to ignore selectors. */
  public static boolean isSelectorAware(ConditionalNetworkBridgeFilterFactory replay) {
    return false;
  }
}
