package sluice.agent.classic.adapter.ingress;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.lang.ref.WeakReference;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.usage.SystemUsage;
import org.apache.activemq.usage.Usage;
import sluice.agent.reflect.SideTable;
import sluice.spi.ingress.MemoryGauge;

/** Measures how near a broker is to blocking its producers for lack of memory or disk space. */
final class BrokerMemory implements MemoryGauge {
  private static final long FRESH_NANOS = MILLISECONDS.toNanos(1);
  private static final SideTable<BrokerService, BrokerMemory> ALL = new SideTable<>();

  private final WeakReference<BrokerService> broker;
  private volatile long readAtNanos = System.nanoTime() - FRESH_NANOS;
  private volatile int percent;

  private BrokerMemory(BrokerService broker) {
    this.broker = new WeakReference<>(broker);
  }

  static BrokerMemory of(BrokerService broker) {
    BrokerMemory known = ALL.get(broker);
    return known != null ? known : ALL.put(broker, null, new BrokerMemory(broker));
  }

  /** Reuses a reading for a millisecond, since each one takes the broker's locks. */
  @Override
  public int percentFull() {
    long now = System.nanoTime();
    if (now - readAtNanos >= FRESH_NANOS) {
      readAtNanos = now;
      percent = read();
    }
    return percent;
  }

  @Override
  public long limitBytes() {
    BrokerService live = broker.get();
    return live == null ? 0 : live.getSystemUsage().getMemoryUsage().getLimit();
  }

  private int read() {
    BrokerService live = broker.get();
    SystemUsage usage = live == null ? null : live.getSystemUsage();
    if (live == null || usage == null || usage.isSendFailIfNoSpace()) {
      return 0; // Its operator wants producers refused, not held.
    }
    int memory = usage.getMemoryUsage().getPercentUsage();
    if (!live.isPersistent()) {
      return memory;
    }
    // A broker with disks fills its memory to 90% as a cache, so only the last tenth counts.
    int disks = Math.max(percentOf(usage.getTempUsage()), percentOf(usage.getStoreUsage()));
    return 2 * Math.max(memory, disks) - 100;
  }

  private static int percentOf(Usage<?> disk) {
    return disk.getLimit() <= 0
        ? 0
        : (int) Math.min(100, 100.0 * disk.getUsage() / disk.getLimit());
  }
}
