package sluice.controller.sensor;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import java.lang.management.MemoryType;

/** This JVM's own use of CPU and heap. Neither starts the MBean server. */
final class JvmLoad {
  private JvmLoad() {}

  /** Not the bean's own load figure: reading that one resets it for the host's monitoring too. */
  static double cpuSeconds() {
    return (double)
            ((OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean())
                .getProcessCpuTime()
        / 1e9;
  }

  /** Without the pool of new objects, which fills up between collections at any load. */
  static double heapShare() {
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
