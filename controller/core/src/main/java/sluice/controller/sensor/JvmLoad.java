package sluice.controller.sensor;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;
import java.time.Duration;
import java.util.Optional;

/** Reads this JVM's own use of CPU and heap, without starting the MBean server. */
final class JvmLoad {
  private JvmLoad() {}

  /**
   * The CPU time that the process has used. The bean's own load figure is avoided, since reading it
   * resets it for the host's monitoring too.
   */
  static double cpuSeconds() {
    try {
      return (double)
              ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
                  .getProcessCpuTime()
          / 1e9;
    } catch (NoClassDefFoundError withoutManagementModules) {
      return cpuSecondsOfProcess();
    }
  }

  /**
   * The fraction of the heap in use. It leaves out the pool of new objects, which fills up between
   * collections at any load.
   */
  static double heapShare() {
    try {
      return heapShareOfPools();
    } catch (NoClassDefFoundError absent) {
      throw new IllegalStateException("this Java runtime lacks the module java.management", absent);
    }
  }

  /** Only Java 9 and later can lack a module, and they have this API. */
  private static double cpuSecondsOfProcess() {
    try {
      Class<?> handle = Class.forName("java.lang.ProcessHandle");
      Object info = handle.getMethod("info").invoke(handle.getMethod("current").invoke(null));
      Optional<?> time =
          (Optional<?>)
              Class.forName("java.lang.ProcessHandle$Info")
                  .getMethod("totalCpuDuration")
                  .invoke(info);
      return time.map(used -> (double) ((Duration) used).toNanos() / 1e9).orElse(Double.NaN);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException("this Java runtime does not tell its CPU time", e);
    }
  }

  private static double heapShareOfPools() {
    long used = 0;
    for (MemoryPoolMXBean pool : ManagementFactory.getMemoryPoolMXBeans()) {
      if (pool.getType() == MemoryType.HEAP
          && !pool.getName().matches("(?i).*(eden|young|nursery).*")) {
        used += pool.getUsage().getUsed();
      }
    }
    return (double) used / (double) Runtime.getRuntime().maxMemory();
  }
}
