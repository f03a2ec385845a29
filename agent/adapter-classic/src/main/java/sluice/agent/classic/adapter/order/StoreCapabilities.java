package sluice.agent.classic.adapter.order;

import java.io.IOException;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import org.apache.activemq.store.PersistenceAdapter;
import org.apache.activemq.store.memory.MemoryPersistenceAdapter;
import org.jspecify.annotations.Nullable;

/**
 * Tells what each of the broker's message stores supports: reading one message by its id, and
 * acknowledging out of order.
 */
final class StoreCapabilities {
  private static final String JDBC = "org.apache.activemq.store.jdbc.JDBCPersistenceAdapter";

  private StoreCapabilities() {}

  /** Reads one message of a destination by its id. */
  interface Reader {
    /** Null if the store no longer has it. */
    @Nullable Message read(Destination destination, MessageId id) throws IOException;
  }

  static boolean isKahaDb(PersistenceAdapter store) {
    return store.getClass().getName().contains(".kahadb.");
  }

  /** Null for a store that is not known to find the right copy of a message. */
  static @Nullable Reader readerOf(PersistenceAdapter store) {
    if (isKahaDb(store) || store instanceof MemoryPersistenceAdapter) {
      return (destination, id) -> destination.getMessageStore().getMessage(id);
    }
    for (Class<?> type = store.getClass(); type != null; type = type.getSuperclass()) {
      if (type.getName().equals(JDBC)) {
        return new JdbcReader(store);
      }
    }
    return null;
  }

  /**
   * Whether a durable subscriber to the topic, or to the topics of a wildcard, may acknowledge out
   * of order. JDBC keeps only a subscriber's last acknowledgement, and would lose the messages
   * before it. With {@code concurrentStoreAndDispatchTopics}, KahaDB stores a message too late.
   */
  static boolean acknowledgesOneByOne(PersistenceAdapter store, ActiveMQDestination topic) {
    return store instanceof MemoryPersistenceAdapter
        || (isKahaDb(store) && !KahaDbSettings.storesTopicsBesideDispatch(store, topic));
  }
}
