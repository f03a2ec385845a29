package sluice.agent.artemis.adapter;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.io.SequentialFileFactory;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.paging.impl.PageReadWriter;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;

/** The page files that a broker found when it started. */
@ForReleases(since = "2.24")
final class RecoveredPages {
  private static final Field FILES = RequiredMembers.field(Page.class, "fileFactory");
  private static final Field ADDRESS = RequiredMembers.field(Page.class, "storeName");

  private final Map<SimpleString, Range> byAddress = new HashMap<>();

  RecoveredPages(PagingManager paging) throws Exception {
    for (SimpleString address : paging.getStoreNames()) {
      PagingStore store = paging.getPageStore(address);
      if (store != null && store.isPaging()) {
        byAddress.put(store.getStoreName(), new Range(store));
      }
    }
  }

  boolean isEmpty() {
    return byAddress.isEmpty();
  }

  boolean areOfOneAddress() {
    return byAddress.size() == 1;
  }

  /** A name that tells it from the other pages; null if it was made after the start. */
  @Nullable String nameOf(Page page) {
    SimpleString address = (SimpleString) RequiredMembers.read(ADDRESS, page);
    Range range = byAddress.get(address);
    return range == null || page.getPageId() > range.last ? null : page.getPageId() + " " + address;
  }

  /** Reads the pages that are left, and returns the large messages of each by the page's name. */
  Map<String, List<Long>> largeMessageIds(StorageManager storage) throws Exception {
    Map<String, List<Long>> idsByPage = new HashMap<>();
    for (Range range : byAddress.values()) {
      PagingStore store = range.store.get();
      for (long number = range.first; store != null && number <= range.last; number++) {
        Page page = store.newPageObject(number);
        List<Long> ids = largeMessageIdsIn(page, store, storage);
        if (!ids.isEmpty()) {
          idsByPage.put(nameOf(page), ids);
        }
      }
    }
    return idsByPage;
  }

  private static List<Long> largeMessageIdsIn(Page page, PagingStore store, StorageManager storage)
      throws Exception {
    List<Long> ids = new ArrayList<>();
    if (page.getFile().exists() && page.open(false)) {
      try {
        PageReadWriter.readFromSequentialFile(
            storage,
            store.getStoreName(),
            (SequentialFileFactory) RequiredMembers.read(FILES, page),
            page.getFile(),
            page.getPageId(),
            paged -> ids.add(paged.getMessage().getMessageID()),
            PageReadWriter.ONLY_LARGE,
            null,
            null);
      } finally {
        page.getFile().close(false, false);
      }
    }
    return ids;
  }

  /** The numbers of one address's pages. */
  private static final class Range {
    final WeakReference<PagingStore> store;
    final long first;
    final long last;

    Range(PagingStore store) {
      this.store = new WeakReference<>(store);
      first = store.getFirstPage();
      last = store.getCurrentWritingPage();
    }
  }
}
