package sluice.perf.support;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import sluice.testbed.Jvm;

/** What another JVM uses. The figures of single threads need Linux. */
public final class Usage {
  private static final int CPU_NANOS = 0;
  private static final int TIMES_RUN = 2;

  private Usage() {}

  public static double cpuSeconds(Jvm jvm) throws ReflectiveOperationException {
    ProcessHandle process = ProcessHandle.of(Long.parseLong(jvm.pid())).orElseThrow();
    return (double) process.info().totalCpuDuration().orElseThrow().toNanos() / 1e9;
  }

  /** Of the live threads whose names begin so. */
  public static long cpuNanos(Jvm jvm, String threads) throws Exception {
    return scheduled(jvm, threads, CPU_NANOS);
  }

  public static long wakeUps(Jvm jvm, String threads) throws Exception {
    return scheduled(jvm, threads, TIMES_RUN);
  }

  /** What survives a full collection. */
  public static long heapBytes(Jvm jvm) throws Exception {
    jvm.diagnose("GC.run");
    return number(jvm.diagnose("GC.class_histogram"), "Total\\s+\\d+\\s+(\\d+)");
  }

  public static long classDataBytes(Jvm jvm) throws Exception {
    return 1024 * number(jvm.diagnose("GC.heap_info"), "Metaspace\\s+used (\\d+)K");
  }

  private static long number(List<String> lines, String pattern) {
    Matcher found = Pattern.compile(pattern).matcher(String.join("\n", lines));
    if (!found.find()) {
      throw new IllegalStateException("no " + pattern + " in " + lines);
    }
    return Long.parseLong(found.group(1));
  }

  private static long scheduled(Jvm jvm, String threads, int figure)
      throws IOException, ReflectiveOperationException {
    long sum = 0;
    try (Stream<Path> tasks = Files.list(Path.of("/proc", jvm.pid(), "task"))) {
      for (Path task : tasks.toList()) {
        try {
          if (Files.readString(task.resolve("comm")).startsWith(threads)) {
            sum +=
                Long.parseLong(
                    Files.readString(task.resolve("schedstat")).trim().split(" ", -1)[figure]);
          }
        } catch (IOException ended) {
          // It is no longer one of the live threads.
        }
      }
    }
    return sum;
  }
}
