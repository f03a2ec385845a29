package sluice.agent.artemis.adapter.order;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import sluice.agent.reflect.SideTable;
import sluice.spi.host.Printable;

/** Applies the broker's limits on memory to messages that bypass paging. */
final class StoreLimits {
  private static final long SCAN_INTERVAL_NANOS = SECONDS.toNanos(1);
  private static final SideTable<PagingManager, Scan> SCANS = new SideTable<>();

  private StoreLimits() {}

  /**
   * Whether another message may stay in memory. The broker's global limits count it, and an address
   * that does not page refuses, drops or blocks at those. So while there is such an address, the
   * upper half of each limit is left to it.
   */
  static boolean hasMemoryToSpare(PagingManager paging) throws Exception {
    if (!isOverHalf(paging.getGlobalSize(), paging.getMaxSize())
        && !isOverHalf(paging.getGlobalMessages(), paging.getMaxMessages())) {
      return true;
    }
    Scan last = SCANS.get(paging);
    if (last == null || System.nanoTime() - last.atNanos > SCAN_INTERVAL_NANOS) {
      last = SCANS.put(paging, last, new Scan(allAddressesPage(paging)));
    }
    return last.allPage;
  }

  private static boolean isOverHalf(long used, long limit) {
    return limit > 0 && used > limit / 2;
  }

  private static boolean allAddressesPage(PagingManager paging) throws Exception {
    for (SimpleString address : paging.getStoreNames()) {
      PagingStore store = paging.getPageStore(address);
      if (store != null && store.getAddressFullMessagePolicy() != AddressFullMessagePolicy.PAGE) {
        LOG.leftAlone(
            "global memory",
            "no message overtakes a paged backlog while over half of the broker's global memory is in use, since the address "
                + Printable.quoted(address.toString())
                + " cannot page and needs the rest");
        return false;
      }
    }
    return true;
  }

  /** The result of a look at all addresses, which is too slow to take for each message. */
  private static final class Scan {
    final long atNanos = System.nanoTime();
    final boolean allPage;

    Scan(boolean allPage) {
      this.allPage = allPage;
    }
  }
}
