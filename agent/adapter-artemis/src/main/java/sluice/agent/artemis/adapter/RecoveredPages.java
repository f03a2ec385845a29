package sluice.agent.artemis.adapter;

import java.lang.ref.WeakReference;
import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.io.SequentialFile;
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

  private final Map<SimpleString, Folder> byAddress = new HashMap<>();

  RecoveredPages(PagingManager paging) throws Exception {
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

  boolean isEmpty() {
    return byAddress.isEmpty();
  }

  boolean areOfOneAddress() {
    return byAddress.size() == 1;
  }

  /** A name that tells it from the other pages; null if it was made after the start. */
  @Nullable String nameOf(Page page) {
    return nameOf(addressOf(page), page.getPageId());
  }

  private @Nullable String nameOf(SimpleString address, long number) {
    Folder folder = byAddress.get(address);
    return folder == null || number > folder.lastPage ? null : number + " " + address;
  }

  /** Reads the pages that are left, and returns the large messages of each by the page's name. */
  Map<String, List<Long>> largeMessageIds(StorageManager storage) throws Exception {
    Map<String, List<Long>> idsByPage = new HashMap<>();
    for (Folder folder : byAddress.values()) {
      SequentialFileFactory files = folder.files.get();
      if (files == null) {
        continue;
      }
      for (String fileName : files.listFiles("page")) {
        long number = Long.parseLong(fileName.substring(0, fileName.indexOf('.')));
        String name = nameOf(folder.address, number);
        SequentialFile file = name == null ? null : files.createSequentialFile(fileName);
        if (file != null && file.exists()) {
          List<Long> ids = new ArrayList<>();
          file.open();
          try {
            PageReadWriter.readFromSequentialFile(
                storage,
                folder.address,
                files,
                file,
                number,
                paged -> ids.add(paged.getMessage().getMessageID()),
                PageReadWriter.ONLY_LARGE,
                null,
                null);
          } finally {
            file.close(false, false);
          }
          idsByPage.put(name, ids);
        }
      }
    }
    return idsByPage;
  }

  private static SimpleString addressOf(Page page) {
    return (SimpleString) RequiredMembers.read(ADDRESS, page);
  }

  /** One address's pages. Asking its store for them would make a purged folder anew. */
  private static final class Folder {
    final SimpleString address;
    final WeakReference<SequentialFileFactory> files;
    final long lastPage;

    Folder(Page last) {
      address = addressOf(last);
      files = new WeakReference<>((SequentialFileFactory) RequiredMembers.read(FILES, last));
      lastPage = last.getPageId();
    }
  }
}
