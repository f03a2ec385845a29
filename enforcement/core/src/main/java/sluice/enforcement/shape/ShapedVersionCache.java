package sluice.enforcement.shape;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.Arrays;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.function.Predicate;
import sluice.enforcement.thread.Timers;
import sluice.shaping.ShaperChain;
import sluice.spi.host.MemoryLease;
import sluice.spi.shape.ShapeableMessage;
import sluice.spi.shape.ShapingTask;

/**
 * A cache of recently shaped messages, so that a message is shaped once for all its subscribers.
 * Only its lease's lock is taken after its own.
 */
final class ShapedVersionCache {

  private static final long KEPT_MILLIS = 60_000;
  private static final long ENTRY_BYTES = 512;

  /** Least recently asked for first. */
  private final Map<Object, Entry> entries = new LinkedHashMap<>(16, 0.75f, true);

  private final ShapingExecutor executor;
  private final Timers timers;
  private final MemoryLease memory;

  ShapedVersionCache(ShapingExecutor executor, Timers timers, MemoryLease memory) {
    this.executor = executor;
    this.timers = timers;
    this.memory = memory;
  }

  /**
   * The cached version, which is started if there is none. Does not block. The result fails only if
   * not even a fallback could be made.
   */
  CompletableFuture<ShapingOutcome> of(
      ShapeableMessage message, PolicyShapingRule rule, int importance) {
    ShaperChain chain = rule.chain;
    Object key = Arrays.asList(message.cacheKey(), chain);
    Entry fresh = new Entry();
    boolean isFirst;
    synchronized (this) {
      Entry known = entries.putIfAbsent(key, fresh);
      if (known != null) {
        known.askedNanos = fresh.askedNanos;
        return known.result;
      }
      isFirst = entries.size() == 1;
    }
    if (isFirst) {
      timers.after(KEPT_MILLIS, this::forgetOld);
    }
    try {
      ShapingTask work = message.newTask(rule);
      Future<?> unused =
          executor
              .start(importance, chain, () -> new ShapingOutcome(work.make(), null))
              .whenComplete(
                  (made, failure) -> {
                    try {
                      ShapingOutcome outcome =
                          failure == null ? made : new ShapingOutcome(work.fallBack(), failure);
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

  private synchronized void forget(Object key, Entry entry) {
    entries.remove(key, entry);
  }

  private synchronized void charge(Object key, Entry entry, long size) {
    if (entries.get(key) == entry) {
      entry.bytes = ENTRY_BYTES + size;
      memory.force(entry.bytes);
      forgetWhile(oldest -> memory.overdraft() > 0 && oldest != entry);
    }
  }

  private synchronized void forgetOld() {
    long now = System.nanoTime();
    forgetWhile(oldest -> now - oldest.askedNanos >= MILLISECONDS.toNanos(KEPT_MILLIS));
    if (!entries.isEmpty()) {
      timers.after(KEPT_MILLIS, this::forgetOld);
    }
  }

  private void forgetWhile(Predicate<Entry> due) {
    for (Iterator<Entry> each = entries.values().iterator(); each.hasNext(); ) {
      Entry oldest = each.next();
      if (!due.test(oldest)) {
        return;
      }
      memory.give(oldest.bytes);
      each.remove();
    }
  }

  private static final class Entry {
    final CompletableFuture<ShapingOutcome> result = new CompletableFuture<>();
    long askedNanos = System.nanoTime();
    long bytes;
  }
}
