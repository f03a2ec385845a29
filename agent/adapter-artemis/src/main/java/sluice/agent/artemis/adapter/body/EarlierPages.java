package sluice.agent.artemis.adapter.body;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.io.SequentialFile;
import org.apache.activemq.artemis.core.io.SequentialFileFactory;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.core.persistence.impl.journal.LargeBody;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServer.SERVER_STATE;
import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.RequiredMembers;

/** The page files that a broker had when it started, or when Sluice was attached to it. */
final class EarlierPages {
  private static final Field FILES = RequiredMembers.field(Page.class, "fileFactory");
  private static final Field ADDRESS = RequiredMembers.field(Page.class, "storeName");

  private final WeakReference<ActiveMQServer> server;
  private final Map<SimpleString, Folder> byAddress = new HashMap<>();

  /**
   * The messages with a lower id may be in memory without Sluice having seen them loaded from the
   * journal. After a start that it has seen, there are none.
   */
  private final long unloadedBelow;

  private EarlierPages(ActiveMQServer server, PagingManager paging, long unloadedBelow)
      throws Exception {
    this.server = new WeakReference<>(server);
    this.unloadedBelow = unloadedBelow;
    for (SimpleString address : paging.getStoreNames()) {
      PagingStore store = paging.getPageStore(address);
      // Not isPaging(): an address that has been set to block still delivers its pages.
      Page last = store == null ? null : store.getCurrentPage();
      if (store != null
          && last != null
          && (store.getNumberOfPages() > 1 || last.getNumberOfMessages() > 0)) {
        byAddress.put(store.getStoreName(), new Folder(last));
      }
    }
  }

  static EarlierPages atStart(ActiveMQServer server, PagingManager paging) throws Exception {
    return new EarlierPages(server, paging, 0);
  }

  static EarlierPages atAttach(ActiveMQServer server) throws Exception {
    return new EarlierPages(
        server, server.getPagingManager(), server.getStorageManager().getCurrentID());
  }

  boolean isEmpty() {
    return byAddress.isEmpty();
  }

  /** Whether only a message that was seen loaded from the journal can share a file with a page. */
  boolean shareOnlyWithJournal() {
    return byAddress.size() == 1 && unloadedBelow == 0;
  }

  /** Whether a page may list a message in memory that was not seen loaded from the journal. */
  boolean mayListUnloaded(LargeBody body) {
    ActiveMQServer broker = server.get();
    // As it starts, the broker also releases what its journal holds for no queue any more.
    return body.getMessageID() < unloadedBelow
        || (broker != null && !broker.isActive() && brokerRunsOn(body.getStorageManager()));
  }

  /** The large messages in memory that were not seen loaded from the journal. */
  List<Message> unloadedInMemory() {
    ActiveMQServer broker = server.get();
    return broker == null || unloadedBelow == 0
        ? Collections.emptyList()
        : LargeMessagesInMemory.of(broker, unloadedBelow);
  }

  /** Whether the broker is starting or running on that storage. Each start makes a new one. */
  @SuppressWarnings("ReferenceEquality")
  boolean brokerRunsOn(StorageManager storage) {
    ActiveMQServer broker = server.get();
    return broker != null
        && broker.getStorageManager() == storage
        && (broker.getState() == SERVER_STATE.STARTING
            || broker.getState() == SERVER_STATE.STARTED);
  }

  /** A name that tells it from the other pages; null if it was made later than these. */
  @Nullable String nameOf(Page page) {
    Folder folder = byAddress.get(addressOf(page));
    return folder == null ? null : folder.nameOf(page.getPageId());
  }

  /** Reads the pages that are left, and returns the large messages of each by the page's name. */
  Map<String, List<Long>> largeMessageIds(StorageManager storage) throws Exception {
    Map<String, List<Long>> idsByPage = new HashMap<>();
    for (Folder folder : byAddress.values()) {
      folder.readInto(idsByPage, storage);
    }
    return idsByPage;
  }

  private static SimpleString addressOf(Page page) {
    return (SimpleString) RequiredMembers.read(ADDRESS, page);
  }

  /** One address's pages. Asking its store for them would make a purged folder anew. */
  private static final class Folder {
    private final SimpleString address;
    private final WeakReference<SequentialFileFactory> factory;
    private final long lastPage;

    Folder(Page last) {
      address = addressOf(last);
      factory = new WeakReference<>((SequentialFileFactory) RequiredMembers.read(FILES, last));
      lastPage = last.getPageId();
    }

    @Nullable String nameOf(long number) {
      return number > lastPage ? null : number + " " + address;
    }

    void readInto(Map<String, List<Long>> idsByPage, StorageManager storage) throws Exception {
      SequentialFileFactory files = factory.get();
      if (files == null) {
        return;
      }
      for (String fileName : files.listFiles("page")) {
        int number = Integer.parseInt(fileName.substring(0, fileName.indexOf('.')));
        String name = nameOf(number);
        SequentialFile file = name == null ? null : files.createSequentialFile(fileName);
        if (file != null && file.exists()) {
          // The constructor takes the number as an int before 2.24, and as a long since.
          Object page =
              Page.class.getConstructors()[0].newInstance(address, storage, files, file, number);
          idsByPage.put(name, largeMessageIds((Page) page, storage));
        }
      }
    }

    private static List<Long> largeMessageIds(Page page, StorageManager storage) throws Exception {
      List<Long> ids = new ArrayList<>();
      page.getFile().open();
      try {
        page.read(storage, true)
            .iterator()
            .forEachRemaining(paged -> ids.add(paged.getMessage().getMessageID()));
      } finally {
        page.getFile().close();
      }
      return ids;
    }
  }
}
