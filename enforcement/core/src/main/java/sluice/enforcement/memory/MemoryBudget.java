package sluice.enforcement.memory;

import static java.util.Objects.requireNonNull;

import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.ref.WeakReference;
import java.util.EnumMap;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;

/** The one budget for all memory that grows with traffic. Owners draw on it through leases. */
public final class MemoryBudget {
  private final Map<MemoryUse, Pool> pools = new EnumMap<>(MemoryUse.class);
  private final ReferenceQueue<Lease> abandoned = new ReferenceQueue<>();

  /** Keeps the accounts alive until their leases end or are collected. */
  private final Set<Account> accounts = ConcurrentHashMap.newKeySet();

  public MemoryBudget(long bytes) {
    long setAside = MemoryUse.PRODUCER_ORDER.ceilingIn(bytes);
    Pool shared = new Pool(bytes - setAside, null);
    for (MemoryUse use : MemoryUse.values()) {
      pools.put(
          use, new Pool(use.ceilingIn(bytes), use == MemoryUse.PRODUCER_ORDER ? null : shared));
    }
  }

  /** A budget of a quarter of this JVM's heap. */
  public static MemoryBudget ofHeap() {
    return new MemoryBudget(Runtime.getRuntime().maxMemory() / 4);
  }

  public Lease lease(MemoryUse use) {
    reclaimAbandoned();
    return new Lease(requireNonNull(pools.get(use)));
  }

  /** The most that the use may take. */
  public long ceilingOf(MemoryUse use) {
    return requireNonNull(pools.get(use)).bytes;
  }

  /** The bytes that all leases hold. */
  public long used() {
    reclaimAbandoned();
    return pools.values().stream().mapToLong(pool -> pool.used.get()).sum();
  }

  private void reclaimAbandoned() {
    for (Reference<? extends Lease> gone; (gone = abandoned.poll()) != null; ) {
      ((Account) gone).close();
    }
  }

  /** A lease on this budget. */
  public final class Lease implements MemoryLease {
    private final Pool pool;

    /** Opened with the first request, since most leases never make one. */
    private @Nullable Account account;

    private boolean ended;

    private Lease(Pool pool) {
      this.pool = pool;
    }

    @Override
    public synchronized boolean take(long wanted, Claim claim) {
      reclaimAbandoned();
      if (ended
          || pool.used.get() + held() / 8 + wanted > pool.bytes / 100 * claim.percent
          || pool.sharedRoom(claim == Claim.URGENT ? 100 : 90) < wanted) {
        return false;
      }
      force(wanted);
      return true;
    }

    @Override
    public synchronized void force(long wanted) {
      if (ended || wanted == 0) {
        return;
      }
      if (account == null) {
        account = new Account(this, pool);
        accounts.add(account);
      }
      account.add(wanted);
    }

    @Override
    public long overdraft() {
      reclaimAbandoned();
      return Math.max(0, Math.max(pool.used.get() - pool.bytes, -pool.sharedRoom(100)));
    }

    /** Whether it holds more than an equal part for each lease of its use that holds any. */
    public synchronized boolean exceedsEqualShare() {
      reclaimAbandoned();
      return held() > pool.bytes / Math.max(1, pool.holders.get()) || pool.sharedRoom(100) < 0;
    }

    @Override
    public synchronized void end() {
      ended = true;
      if (account != null) {
        account.close();
      }
    }

    private long held() {
      return account == null ? 0 : account.held;
    }
  }

  /** What one lease holds. It outlives the lease, so that this can be given back. */
  private final class Account extends WeakReference<Lease> {
    private final Pool pool;
    private volatile long held;

    Account(Lease lease, Pool pool) {
      super(lease, abandoned);
      this.pool = pool;
    }

    synchronized void add(long change) {
      long before = held;
      held = before + change;
      if ((before > 0) != (held > 0)) {
        pool.holders.addAndGet(held > 0 ? 1 : -1);
      }
      pool.used.addAndGet(change);
      if (pool.shared != null) {
        pool.shared.used.addAndGet(change);
      }
    }

    synchronized void close() {
      add(-held);
      accounts.remove(this);
    }
  }

  /** The part of the budget that one use may take. */
  private static final class Pool {
    final long bytes;
    final AtomicLong used = new AtomicLong();
    final AtomicInteger holders = new AtomicInteger();

    /** What it has to share with other uses; null if its part is its own. */
    final @Nullable Pool shared;

    Pool(long bytes, @Nullable Pool shared) {
      this.bytes = bytes;
      this.shared = shared;
    }

    /** The bytes left before that much of the shared part is in use. */
    long sharedRoom(int percent) {
      return shared == null ? Long.MAX_VALUE : shared.bytes / 100 * percent - shared.used.get();
    }
  }
}
