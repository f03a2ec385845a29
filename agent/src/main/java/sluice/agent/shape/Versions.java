package sluice.agent.shape;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Timers;

/**
 * The versions made lately, so that a message is shaped once for all its subscribers. Its lock is
 * innermost.
 */
public final class Versions<V extends Version> {
  private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 16;
  private static final long KEPT_MILLIS = 60_000;
  private static final long ENTRY_BYTES = 512;

  /** How a version is made. */
  public interface Work<V> {
    /** On a workshop's thread. Null if the message stays as it is. */
    @Nullable V make() throws Exception;

    /** Called once, when the original is no longer needed. */
    default void end() {}
  }

  /** Least recently asked for first. */
  private final Map<Object, Entry<V>> entries = new LinkedHashMap<>(16, 0.75f, true);

  private long bytes;

  /** Does not block. Empty if the message stays as it is. */
  CompletableFuture<Optional<V>> of(Object key, int importance, Supplier<Work<V>> prepare) {
    Entry<V> fresh = new Entry<>();
    boolean isFirst;
    synchronized (this) {
      Entry<V> known = entries.putIfAbsent(key, fresh);
      if (known != null) {
        known.askedNanos = fresh.askedNanos;
        return known.result;
      }
      isFirst = entries.size() == 1;
    }
    if (isFirst) {
      Timers.after(KEPT_MILLIS, this::forgetOld);
    }
    try {
      Work<V> work = prepare.get();
      Future<?> unused =
          Workshop.start(importance, () -> Optional.ofNullable(work.make()))
              .whenComplete(
                  (made, failure) -> {
                    charge(key, fresh, failure != null ? 0 : made.map(Version::bytes).orElse(0L));
                    if (failure != null) {
                      fresh.result.completeExceptionally(failure);
                    } else {
                      fresh.result.complete(made);
                    }
                    work.end();
                  });
    } catch (RuntimeException | Error fault) {
      fresh.result.completeExceptionally(fault);
    }
    return fresh.result;
  }

  private synchronized void charge(Object key, Entry<V> entry, long size) {
    if (entries.get(key) == entry) {
      entry.bytes = ENTRY_BYTES + size;
      bytes += entry.bytes;
      forgetWhile(oldest -> bytes > MOST_BYTES && oldest != entry);
    }
  }

  private synchronized void forgetOld() {
    long now = System.nanoTime();
    forgetWhile(oldest -> now - oldest.askedNanos >= MILLISECONDS.toNanos(KEPT_MILLIS));
    if (!entries.isEmpty()) {
      Timers.after(KEPT_MILLIS, this::forgetOld);
    }
  }

  private void forgetWhile(Predicate<Entry<V>> due) {
    for (Iterator<Entry<V>> each = entries.values().iterator(); each.hasNext(); ) {
      Entry<V> oldest = each.next();
      if (!due.test(oldest)) {
        return;
      }
      bytes -= oldest.bytes;
      each.remove();
    }
  }

  private static final class Entry<V> {
    final CompletableFuture<Optional<V>> result = new CompletableFuture<>();
    long askedNanos = System.nanoTime();
    long bytes;
  }
}
