package sluice.policy.watch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyException;
import sluice.policy.parser.PolicyOutline;
import sluice.policy.parser.PolicyReader;
import sluice.policy.parser.Variables;

/**
 * Reloads a policy file when it, or a file that it includes, has changed and then stayed still.
 *
 * <p>It compares content, reading by path each time. That sees edits in place, renames and symlink
 * swaps alike, on any file system, whatever the timestamps say. One thread calls {@link #step}.
 */
public final class PolicyWatcher {
  private static final long IDLE_NANOS = MILLISECONDS.toNanos(400);
  private static final long SETTLING_NANOS = MILLISECONDS.toNanos(100);
  private static final long STILL_NANOS = MILLISECONDS.toNanos(300);

  /** Receives the outcome of each load, once. */
  public interface Listener {
    void loaded(PolicySnapshot snapshot);

    void rejected(PolicyException problem);
  }

  private final Path file;
  private final Listener listener;
  private Map<Path, FileContent> loaded = new HashMap<>();
  private Map<Path, FileContent> lastSeen = loaded;
  private long lastChangeNanos;
  private PolicyOutline outline = new PolicyOutline();

  public PolicyWatcher(Path file, Listener listener) {
    this.file = file;
    this.listener = listener;
  }

  /** Loads the files as they are now. */
  public void load() {
    load(Collections.emptyMap());
  }

  /** The outline of the files that were last loaded. */
  public PolicyOutline outline() {
    return outline;
  }

  /**
   * A checksum of the files that were last loaded. It depends neither on where they are nor on the
   * values of their variables, which may be secrets and may differ between hosts.
   */
  public String checksum() {
    long sum = loaded.values().stream().mapToLong(FileContent::checksum).sum();
    return String.format("%08x", (int) sum);
  }

  /** Looks at the files once, and returns the nanoseconds until it should be called again. */
  public long step(long nowNanos) {
    Map<Path, FileContent> seen = new HashMap<>();
    long bytes = 0;
    for (Path path : loaded.keySet()) {
      // No load has read more than this, so the files have changed, and the rest need not be held.
      if (bytes <= FileContent.MAX_BYTES_IN_ALL + FileContent.MAX_BYTES) {
        FileContent content = FileContent.read(path);
        seen.put(path, content);
        bytes += content.size();
      }
    }
    if (!seen.equals(lastSeen)) {
      lastSeen = seen;
      lastChangeNanos = nowNanos;
    }
    if (seen.equals(loaded)) {
      return IDLE_NANOS;
    }
    if (nowNanos - lastChangeNanos < STILL_NANOS) {
      return SETTLING_NANOS;
    }
    load(seen);
    return IDLE_NANOS;
  }

  /**
   * Loads the policy file. Whether or not that succeeds, the files that it read are the ones to
   * watch, since only they can change the outcome.
   */
  private void load(Map<Path, FileContent> settled) {
    Map<Path, FileContent> used = new HashMap<>();
    loaded = used;
    lastSeen = used;
    outline = new PolicyOutline();
    PolicySnapshot snapshot;
    try {
      snapshot =
          PolicyReader.read(
              file,
              path ->
                  used.computeIfAbsent(
                      path, p -> settled.containsKey(p) ? settled.get(p) : FileContent.read(p)),
              Variables.OF_THIS_JVM,
              outline);
    } catch (PolicyException problem) {
      listener.rejected(problem);
      return;
    }
    listener.loaded(snapshot);
  }
}
