package sluice.agent.shape;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.Log;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;

/**
 * Requests shaped versions of the message that waits at one gate, and keeps them for as long as it
 * waits there. The gate's lock guards it.
 */
public final class ShapedVersionRequest<V extends ShapedVersion> {
  private final ShapedVersionCache<V> versions;
  private Map<ShaperChain, Request> requests = Collections.emptyMap();
  private @Nullable Object message;
  private @Nullable Request latest;
  private @Nullable Policy askedBy;

  public ShapedVersionRequest(ShapedVersionCache<V> versions) {
    this.versions = versions;
  }

  /**
   * Requests that chain's version, unless it was requested before. Returns whether it is ready.
   *
   * @param key equal for the same message in the same form
   * @param prepare called at once, if the version is not cached
   */
  public boolean request(
      Object key,
      Policy policy,
      ShaperChain chain,
      int importance,
      Supplier<ShapedVersionCache.Work<V>> prepare) {
    if (!key.equals(message)) {
      requests = new HashMap<>(2);
      message = key;
    }
    Request pending =
        requests.computeIfAbsent(
            chain, unused -> new Request(versions.of(key, chain, importance, prepare)));
    latest = pending;
    askedBy = policy;
    return pending.result.isDone();
  }

  /** Lets the message go unshaped, unless another request follows. */
  public void cancel() {
    latest = null;
  }

  /** Runs the action when the version last requested is ready, in place of any earlier action. */
  public void whenReady(Runnable action) {
    Request pending = requireNonNull(latest);
    if (pending.action.getAndSet(action) == null) {
      Future<?> unused =
          pending.result.whenComplete(
              (made, failure) -> {
                pending.noteReady();
                requireNonNull(pending.action.getAndSet(null)).run();
              });
    }
  }

  /** The version last requested; null if it is not ready, or the original is to be sent. */
  public @Nullable V peek() {
    return latest == null || !latest.result.isDone() || latest.result.isCompletedExceptionally()
        ? null
        : latest.result.join().version;
  }

  /**
   * As {@link #peek}, for a message that has passed the gate. Counts the outcome and forgets the
   * message.
   */
  public @Nullable V take() {
    if (message == null) {
      return null;
    }
    V made = peek();
    if (latest != null) {
      Policy policy = requireNonNull(askedBy);
      long nanos = latest.readyAfterNanos;
      Future<?> unused =
          latest.result.whenComplete(
              (result, failure) -> {
                if (failure != null) {
                  Log.fault("shaping a message", failure);
                } else {
                  result.count(policy, nanos);
                }
              });
    }
    requests = Collections.emptyMap();
    message = null;
    latest = null;
    return made;
  }

  private final class Request {
    final CompletableFuture<ShapingOutcome<V>> result;
    final AtomicReference<@Nullable Runnable> action = new AtomicReference<>();

    private final long placedNanos = System.nanoTime();

    /** How long the version took; 0 if the gate never had to wait for it. */
    volatile long readyAfterNanos;

    Request(CompletableFuture<ShapingOutcome<V>> result) {
      this.result = result;
    }

    void noteReady() {
      if (readyAfterNanos == 0) {
        readyAfterNanos = System.nanoTime() - placedNanos;
      }
    }
  }
}
