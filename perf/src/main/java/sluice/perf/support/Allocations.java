package sluice.perf.support;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import jdk.jfr.consumer.RecordedEvent;
import jdk.jfr.consumer.RecordingFile;
import sluice.testbed.Jvm;
import sluice.testbed.Threads;

/** Every allocation in a JVM that runs with {@link #FLAGS}, from a flight recording. */
public final class Allocations {
  /**
   * Each object then takes the slow path, which the recorder sees, whatever the compiler's luck.
   */
  public static final List<String> FLAGS =
      List.of("-XX:+UseG1GC", "-XX:-UseTLAB", "-XX:-DoEscapeAnalysis");

  private static final String EVENT = "jdk.ObjectAllocationOutsideTLAB";

  /** Threads that no message passes through. */
  private static final Pattern ASIDE =
      Pattern.compile("sluice-(report|http|policy).*|HTTP-Dispatcher|Attach Listener|JFR.*");

  private final Map<String, Long> sluiceBytes = new TreeMap<>();
  private long allBytes;

  private Allocations() {}

  public static Allocations during(Jvm jvm, Threads.Work work) throws Exception {
    Path file = Files.createTempFile("sluice-", ".jfr");
    try {
      jvm.diagnose(
          "JFR.start",
          "name=all",
          "settings=none",
          "maxsize=2g",
          "+" + EVENT + "#enabled=true",
          "+" + EVENT + "#stackTrace=true");
      work.run();
      jvm.diagnose("JFR.stop", "name=all", "filename=" + file);
      Allocations allocations = new Allocations();
      try (RecordingFile events = new RecordingFile(file)) {
        while (events.hasMoreEvents()) {
          allocations.add(events.readEvent());
        }
      }
      return allocations;
    } finally {
      Files.delete(file);
    }
  }

  public long allBytes() {
    return allBytes;
  }

  /** By the method of Sluice's that allocated them, itself or through the JDK or a library. */
  public Map<String, Long> sluiceBytes() {
    return sluiceBytes;
  }

  private void add(RecordedEvent event) {
    if (event.getStackTrace() == null || ASIDE.matcher(event.getThread().getJavaName()).matches()) {
      return;
    }
    List<String> stack =
        event.getStackTrace().getFrames().stream()
            .map(frame -> frame.getMethod().getType().getName() + "." + frame.getMethod().getName())
            .toList();
    if (stack.contains("java.lang.ClassLoader.loadClass")) {
      return; // Once for each class, not for each message.
    }
    long bytes = event.getLong("allocationSize");
    allBytes += bytes;
    stack.stream()
        .filter(method -> !method.matches("(java|jdk|sun|org\\.HdrHistogram)\\..*"))
        .findFirst()
        .filter(method -> method.matches("sluice\\.(?!perf|testbed).*"))
        .ifPresent(method -> sluiceBytes.merge(method, bytes, Long::sum));
  }
}
