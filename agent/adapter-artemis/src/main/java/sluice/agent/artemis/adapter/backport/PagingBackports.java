package sluice.agent.artemis.adapter.backport;

import static java.util.Objects.requireNonNull;

import java.lang.invoke.MethodHandle;
import java.lang.reflect.Field;
import java.lang.reflect.Method;
import java.util.List;
import java.util.Map;
import org.apache.activemq.artemis.core.paging.PagedMessage;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.paging.cursor.impl.PageSubscriptionImpl;
import org.apache.activemq.artemis.core.paging.impl.Page;
import org.apache.activemq.artemis.core.paging.impl.PagingManagerImpl;
import org.apache.activemq.artemis.core.paging.impl.PagingStoreImpl;
import org.apache.activemq.artemis.core.persistence.StorageManager;
import org.apache.activemq.artemis.utils.actors.ArtemisExecutor;
import org.apache.activemq.artemis.utils.collections.LinkedList;
import org.apache.activemq.artemis.utils.collections.LinkedListImpl;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;
import sluice.agent.reflect.RequiredMembers;

/** Methods of paging. */
@ForReleases(since = "2.16", before = "2.28")
public final class PagingBackports {
  private static final Field MAX_SIZE = RequiredMembers.field(PagingManagerImpl.class, "maxSize");
  private static final Field EXECUTOR = RequiredMembers.field(PagingStoreImpl.class, "executor");
  private static final Method WRITING_PAGE =
      RequiredMembers.method(PagingStore.class, "getCurrentWritingPage");
  private static final Field PAGES =
      RequiredMembers.field(PageSubscriptionImpl.class, "consumedPages");

  private static final Method PAGE_COUNT =
      RequiredMembers.method(PagingStore.class, "getNumberOfPages");
  private static final Method PAGE_NUMBER = RequiredMembers.method(Page.class, "getPageId");
  private static final MethodHandle READ =
      RequiredMembers.handle(Page.class, "read", StorageManager.class, boolean.class);

  private PagingBackports() {}

  public static long getMaxSize(PagingManager paging) {
    return (Long) RequiredMembers.read(MAX_SIZE, paging);
  }

  /** There is no global limit on the number of messages. */
  public static long getMaxMessages(PagingManager paging) {
    return -1;
  }

  /** Messages are not counted, since there is no limit on their number. */
  public static long getGlobalMessages(PagingManager paging) {
    return 0;
  }

  /** There is no limit on an address's pages. */
  public static boolean isPageFull(PagingStore store) {
    return false;
  }

  public static ArtemisExecutor getExecutor(PagingStore store) {
    return (ArtemisExecutor) RequiredMembers.read(EXECUTOR, store);
  }

  /** It used to return an {@code int}. */
  public static long getCurrentWritingPage(PagingStore store) {
    return ((Number) requireNonNull(RequiredMembers.call(WRITING_PAGE, store))).longValue();
  }

  /** It used to return an {@code int}. */
  public static long getNumberOfPages(PagingStore store) {
    return ((Number) requireNonNull(RequiredMembers.call(PAGE_COUNT, store))).longValue();
  }

  /** It used to return an {@code int}. */
  public static long getPageId(Page page) {
    return ((Number) requireNonNull(RequiredMembers.call(PAGE_NUMBER, page))).longValue();
  }

  /** It used to return the JDK's kind of list. */
  public static LinkedList<PagedMessage> read(Page page, StorageManager storage, boolean onlyLarge)
      throws Throwable {
    LinkedList<PagedMessage> messages = new LinkedListImpl<>();
    ((List<?>) READ.invoke(page, storage, onlyLarge))
        .forEach(each -> messages.addTail((PagedMessage) each));
    return messages;
  }

  public static PageSubscriptionImpl.@Nullable PageCursorInfo locatePageInfo(
      PageSubscriptionImpl subscription, long page) {
    Map<?, ?> pages = (Map<?, ?>) RequiredMembers.read(PAGES, subscription);
    synchronized (pages) {
      return (PageSubscriptionImpl.PageCursorInfo) pages.get(page);
    }
  }
}
