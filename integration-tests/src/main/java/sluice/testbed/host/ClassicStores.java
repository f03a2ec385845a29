package sluice.testbed.host;

import java.io.File;
import java.util.Collections;
import java.util.Map;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.store.PersistenceAdapter;
import org.apache.activemq.store.jdbc.JDBCPersistenceAdapter;
import org.apache.activemq.store.kahadb.FilteredKahaDBPersistenceAdapter;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;
import org.apache.activemq.store.kahadb.MultiKahaDBPersistenceAdapter;
import org.h2.jdbcx.JdbcConnectionPool;

/**
 * Gives a Classic broker the store that the setting {@code store-kind} names: {@code jdbc}, {@code
 * mkahadb} or {@code mkahadb-concurrent-topics}. Without the setting, the broker keeps its own.
 */
class ClassicStores implements Extension<BrokerService> {
  @Override
  public void configure(BrokerService broker, Map<String, String> settings) throws Exception {
    String kind = settings.get("store-kind");
    if (kind != null) {
      broker.setPersistent(true);
      broker.setPersistenceAdapter(store(kind, new File(broker.getDataDirectoryFile(), kind)));
    }
  }

  private static PersistenceAdapter store(String kind, File folder) {
    switch (kind) {
      case "jdbc":
        return jdbc(folder);
      case "mkahadb":
        return kahaDbPerDestination(folder, false);
      case "mkahadb-concurrent-topics":
        return kahaDbPerDestination(folder, true);
      default:
        throw new IllegalArgumentException("unknown store-kind " + kind);
    }
  }

  /**
   * An embedded H2 database. It writes each commit at once, so a killed broker loses none. It also
   * reuses freed space after 5 s: with H2's usual 45 s the search for space slows every commit, and
   * with none H2 overwrites what it is still reading.
   */
  private static PersistenceAdapter jdbc(File folder) {
    JdbcConnectionPool database =
        JdbcConnectionPool.create(
            "jdbc:h2:"
                + folder
                + "/db;WRITE_DELAY=0;RETENTION_TIME=5000;LOCK_TIMEOUT=60000;DB_CLOSE_ON_EXIT=FALSE",
            "",
            "");
    database.setMaxConnections(200);
    JDBCPersistenceAdapter store = new JDBCPersistenceAdapter();
    store.setDataSource(database);
    store.setUseLock(false);
    return store;
  }

  private static PersistenceAdapter kahaDbPerDestination(File folder, boolean concurrentTopics) {
    KahaDBPersistenceAdapter template = new KahaDBPersistenceAdapter();
    template.setJournalMaxFileLength(1 << 20);
    template.setJournalMaxWriteBatchSize(1 << 16); // Each store has buffers of this size.
    template.setConcurrentStoreAndDispatchTopics(concurrentTopics);
    FilteredKahaDBPersistenceAdapter each = new FilteredKahaDBPersistenceAdapter();
    each.setPerDestination(true);
    each.setPersistenceAdapter(template);
    MultiKahaDBPersistenceAdapter store = new MultiKahaDBPersistenceAdapter();
    store.setDirectory(folder);
    store.setJournalMaxFileLength(1 << 20);
    store.setFilteredPersistenceAdapters(Collections.singletonList(each));
    return store;
  }
}
