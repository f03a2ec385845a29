package sluice.agent.artemis.adapter.ingress;

import java.lang.ref.WeakReference;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import org.jspecify.annotations.Nullable;
import sluice.spi.ingress.MemoryGauge;

/**
 * Measures how close an address is to the memory limit at which it blocks, refuses or drops
 * messages. An address that pages is never close.
 */
final class AddressMemory implements MemoryGauge {
  static final AddressMemory AMPLE = new AddressMemory(null, null);

  private final WeakReference<PagingManager> broker;
  private final WeakReference<PagingStore> address;

  AddressMemory(@Nullable PagingManager broker, @Nullable PagingStore address) {
    this.broker = new WeakReference<>(broker);
    this.address = new WeakReference<>(address);
  }

  /**
   * An address's own limit counts only if it blocks; one that refuses or drops was set up to do so.
   */
  @Override
  public int percentFull() {
    PagingManager all = broker.get();
    PagingStore store = address.get();
    if (all == null
        || store == null
        || store.getAddressFullMessagePolicy() == AddressFullMessagePolicy.PAGE) {
      return 0;
    }
    boolean blocks = store.getAddressFullMessagePolicy() == AddressFullMessagePolicy.BLOCK;
    return Math.max(
        percent(all.getGlobalSize(), all.getMaxSize()),
        blocks ? percent(store.getAddressSize(), store.getMaxSize()) : 0);
  }

  @Override
  public long limitBytes() {
    PagingManager all = broker.get();
    PagingStore store = address.get();
    return store != null && store.getMaxSize() > 0
        ? store.getMaxSize()
        : all == null ? 0 : all.getMaxSize();
  }

  /** Whether its address has been deleted, or did not exist yet. */
  boolean isStale() {
    PagingStore store = address.get();
    return store == null || !store.isStarted();
  }

  private static int percent(long used, long limit) {
    return limit <= 0 ? 0 : (int) Math.min(100, 100.0 * used / limit);
  }
}
