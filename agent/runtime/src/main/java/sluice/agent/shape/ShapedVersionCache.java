package sluice.agent.shape;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Timers;
import sluice.policy.model.Importance;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;

/**
 * A cache of recently shaped messages, so that a message is shaped once for all its subscribers.
 * Its lock is innermost.
 */
public final class ShapedVersionCache<V extends ShapedVersion> {
  private static final long MOST_BYTES = Runtime.getRuntime().maxMemory() / 16;
  private static final long KEPT_MILLIS = 60_000;
  private static final long ENTRY_BYTES = 512;

  /** How a version is made. */
  public interface Work<V> {
    /** Shapes the message, on a shaping thread. Null if the message stays as it is. */
    @Nullable V make() throws Exception;

    /**
     * What to send when {@link #make} has failed or is out of time. It runs no shaper, and any
     * thread may call. Null if the original holds nothing that the chain removes.
     */
    default @Nullable V fallBack() throws Exception {
      return null;
    }

    /** Called once, when the original is no longer needed. */
    default void end() {}
  }

  /** Least recently asked for first. */
  private final Map<Object, Entry<V>> entries = new LinkedHashMap<>(16, 0.75f, true);

  private long bytes;

  /**
   * The cached version, which is started if there is none. Does not block. The result fails only if
   * not even a fallback could be made.
   *
   * @param message equal for the same message in the same form
   */
  CompletableFuture<ShapingOutcome<V>> of(
      Object message, ShaperChain chain, int importance, Supplier<Work<V>> prepare) {
    Object key = Arrays.asList(message, chain);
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
          ShapingExecutor.start(importance, chain, () -> new ShapingOutcome<>(work.make(), null))
              .whenComplete(
                  (made, failure) -> {
                    try {
                      ShapingOutcome<V> outcome =
                          failure == null ? made : new ShapingOutcome<>(work.fallBack(), failure);
                      if (failure != null
                          && chain.removes()
                          && ShapingExecutor.isTemporary(failure)) {
                        forget(key, fresh); // The next subscriber may still get its body.
                      } else {
                        charge(key, fresh, outcome.version == null ? 0 : outcome.version.bytes());
                      }
                      fresh.result.complete(outcome);
                    } catch (Throwable fault) {
                      fresh.result.completeExceptionally(fault);
                    } finally {
                      work.end();
                    }
                  });
    } catch (RuntimeException | Error fault) {
      fresh.result.completeExceptionally(fault);
    }
    return fresh.result;
  }

  /**
   * Waits for the version of a message that is being sent without one from its gate. Null if the
   * original may go. Throws if neither a version nor a fallback could be made.
   */
  public @Nullable V await(
      Object message, Policy policy, ShaperChain chain, Supplier<Work<V>> prepare) {
    long since = System.nanoTime();
    ShapingOutcome<V> outcome = of(message, chain, Importance.HIGHEST, prepare).join();
    if (outcome.version != null) {
      outcome.count(policy, System.nanoTime() - since);
    }
    return outcome.version;
  }

  private synchronized void forget(Object key, Entry<V> entry) {
    entries.remove(key, entry);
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

  private static final class Entry<V extends ShapedVersion> {
    final CompletableFuture<ShapingOutcome<V>> result = new CompletableFuture<>();
    long askedNanos = System.nanoTime();
    long bytes;
  }
}
