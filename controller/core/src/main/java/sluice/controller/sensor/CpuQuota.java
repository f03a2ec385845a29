package sluice.controller.sensor;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;

/**
 * The CPU time that Linux's control groups allow this process, in cores. The JVM rounds it up to
 * whole processors, so that a container at its limit of half a core would seem half idle.
 */
final class CpuQuota {
  private final Path membership;
  private final Path mount;

  /** Takes the root of the file system. */
  CpuQuota(Path root) {
    membership = root.resolve("proc/self/cgroup");
    mount = root.resolve("sys/fs/cgroup");
  }

  /**
   * The quota in cores, or infinity if there is none. It is read afresh, since a container can be
   * resized while it runs.
   */
  double cores() {
    double least = Double.POSITIVE_INFINITY;
    for (String line : read(membership).split("\n", -1)) {
      String[] fields = line.split(":", 3);
      boolean isVersion2 = fields.length == 3 && fields[1].isEmpty();
      if (isVersion2
          || (fields.length == 3 && Arrays.asList(fields[1].split(",", -1)).contains("cpu"))) {
        Path top = isVersion2 ? mount : mount.resolve("cpu");
        // A parent's quota binds too, and a container may see only its own group, at the top.
        Path own = top.resolve(fields[2].replaceFirst("^/+", "")).normalize();
        for (Path group = own.startsWith(top) ? own : top;
            group != null && group.startsWith(top);
            group = group.getParent()) {
          least = Math.min(least, quotaOf(group, isVersion2));
        }
      }
    }
    return least;
  }

  private static double quotaOf(Path group, boolean isVersion2) {
    String quotaAndPeriod =
        isVersion2
            ? read(group.resolve("cpu.max"))
            : read(group.resolve("cpu.cfs_quota_us"))
                + " "
                + read(group.resolve("cpu.cfs_period_us"));
    if (!quotaAndPeriod.matches("[1-9]\\d* [1-9]\\d*")) {
      return Double.POSITIVE_INFINITY;
    }
    String[] micros = quotaAndPeriod.split(" ", -1);
    return Double.parseDouble(micros[0]) / Double.parseDouble(micros[1]);
  }

  private static String read(Path file) {
    try {
      return new String(Files.readAllBytes(file), ISO_8859_1).trim();
    } catch (IOException absent) {
      return "";
    }
  }
}
