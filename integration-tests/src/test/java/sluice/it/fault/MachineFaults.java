package sluice.it.fault;

import static java.util.concurrent.TimeUnit.HOURS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIOException;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import sluice.testbed.Broker;

/** Faults of the broker's machine: its memory, disks and clock. */
final class MachineFaults {
  private static final int DISK_BYTES = 1 << 20;

  private final Rig rig;
  private final Broker broker;
  private final Path clock;
  private int hoursAhead;

  /** Gives the broker a small disk of its own for logs, and a wall clock that a file sets. */
  MachineFaults(Rig rig) throws IOException, InterruptedException {
    this.rig = rig;
    this.broker = rig.broker;
    Optional<Path> faketime = faketime();
    assumeTrue(faketime.isPresent(), "needs Linux with libfaketime");
    String mount =
        "mount -t tmpfs -o size=" + DISK_BYTES + " logs " + Files.createDirectory(broker.logs());
    assumeTrue(
        new ProcessBuilder("unshare", "-rm", "sh", "-c", mount).start().waitFor() == 0,
        "needs user namespaces");
    clock = broker.policyFile().resolveSibling("clock");
    setClock(0);
    broker.withLauncher(
        "unshare",
        "-rm",
        "sh",
        "-c",
        mount + " && exec env \"$@\"",
        "sh",
        "LD_PRELOAD=" + faketime.get(),
        "FAKETIME_TIMESTAMP_FILE=" + clock,
        "FAKETIME_CACHE_DURATION=1",
        "FAKETIME_DISABLE_SHM=1",
        "FAKETIME_DONT_FAKE_MONOTONIC=1",
        "FAKETIME_FORCE_MONOTONIC_FIX=0");
  }

  void memoryAndStoreLimits() throws Exception {
    // Or what earlier faults have left in the store would stop the flood before memory is full.
    rig.drain();
    rig.resume();
    broker.reload(Rig.policy("12 MB/s", "12 MB/s", 7));
    rig.workload.receivers.forEach(receiver -> receiver.pause(true));
    int failures = failedSends();
    rig.workload.floods = true;
    // Classic stops taking persistent messages into memory at 70% of its limit.
    rig.awaitThat("memory is full", () -> broker.memoryInUse() >= 0.65 * Rig.MEMORY_BYTES);
    // Artemis also refuses sends for messages that overtook, which its own flag leaves out.
    rig.awaitThat("the store is full", () -> broker.isStoreFull() || failedSends() > failures);
    rig.workload.floods = false;
    rig.workload.receivers.forEach(receiver -> receiver.pause(false));
    rig.awaitAllSent();
    broker.reload(Rig.USUAL);
  }

  void clockJumps() throws Exception {
    // Back first, since Classic frees no store until the clock is past its last clean-up.
    for (int jump : List.of(-3, 6)) {
      int hours = hoursAhead + jump;
      hoursAhead = hours;
      setClock(hours);
      rig.awaitThat(
          "the clock has jumped",
          () ->
              Math.abs(
                      broker.wallClockMillis() - System.currentTimeMillis() - HOURS.toMillis(hours))
                  < 60_000);
      SECONDS.sleep(3);
    }
    rig.awaitTraffic(500);
  }

  void fullReportDisk() throws Exception {
    int seen = broker.jvm().output().size();
    Path filler = Path.of("/proc", broker.jvm().pid(), "root", broker.logs().toString(), "filler");
    rig.awaitThat(
        "a log cannot be written",
        () -> {
          // A log that is rotated out frees some.
          assertThatIOException().isThrownBy(() -> Files.write(filler, new byte[DISK_BYTES + 1]));
          return broker.jvm().output().stream()
              .skip(seen)
              .anyMatch(line -> line.contains("No space left"));
        });
    rig.awaitTraffic(500);
    Files.delete(filler);
    assertThat(broker.jvm().awaitLine("logs are written to", seen)).startsWith("[sluice]");
  }

  private int failedSends() {
    return rig.workload.senders.stream().mapToInt(Client::failures).sum();
  }

  private void setClock(int hours) throws IOException {
    Path next = Files.writeString(clock.resolveSibling("next"), "%+dh%n".formatted(hours));
    Files.move(next, clock, StandardCopyOption.ATOMIC_MOVE);
  }

  private static Optional<Path> faketime() throws IOException {
    Path libraries = Path.of("/usr/lib");
    try (Stream<Path> folders =
        Files.isDirectory(libraries) ? Files.list(libraries) : Stream.empty()) {
      return folders
          .map(folder -> folder.resolve("faketime/libfaketimeMT.so.1"))
          .filter(Files::exists)
          .findFirst();
    }
  }
}
