package sluice.agent.classic.adapter.order;

import java.util.Collection;
import java.util.Collections;
import java.util.Objects;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.filter.DestinationMap;
import org.apache.activemq.store.PersistenceAdapter;
import org.apache.activemq.store.kahadb.FilteredKahaDBPersistenceAdapter;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;
import org.apache.activemq.store.kahadb.KahaDBStore;
import org.apache.activemq.store.kahadb.MultiKahaDBPersistenceAdapter;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.reflect.RequiredMembers;

/** Reads the settings of a KahaDB store. It is loaded only in a broker that has one. */
final class KahaDbSettings {
  private KahaDbSettings() {}

  /**
   * Whether {@code concurrentStoreAndDispatchTopics} is on. In mKahaDB it is the setting of the
   * topic's inner store, or of any store that a wildcard reaches.
   */
  static boolean storesTopicsBesideDispatch(PersistenceAdapter store, ActiveMQDestination topic) {
    if (store instanceof KahaDBPersistenceAdapter) {
      return ((KahaDBPersistenceAdapter) store).isConcurrentStoreAndDispatchTopics();
    }
    if (store instanceof KahaDBStore) {
      return ((KahaDBStore) store).isConcurrentStoreAndDispatchTopics();
    }
    if (!(store instanceof MultiKahaDBPersistenceAdapter)) {
      return false;
    }
    DestinationMap filters =
        (DestinationMap)
            RequiredMembers.read(
                RequiredMembers.field(MultiKahaDBPersistenceAdapter.class, "destinationMap"),
                store);
    Collection<?> matching =
        BrokerInternals.isWildcard(topic)
            ? filters.get(topic)
            : Collections.singleton(filters.chooseValue(topic));
    return matching.stream()
        .filter(Objects::nonNull)
        .map(filter -> ((FilteredKahaDBPersistenceAdapter) filter).getPersistenceAdapter())
        .anyMatch(inner -> storesTopicsBesideDispatch(inner, topic));
  }
}
