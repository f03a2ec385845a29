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
 * Gets the versions of the message at one gate, and keeps them for as long as it waits there. The
 * gate's lock guards it.
 */
public final class ShapedVersionRequest<V extends ShapedVersion> {
  private final ShapedVersionCache<V> versions;
  private Map<ShaperChain, Order> orders = Collections.emptyMap();
  private @Nullable Object message;
  private @Nullable Order latest;
  private @Nullable Policy askedBy;

  public ShapedVersionRequest(ShapedVersionCache<V> versions) {
    this.versions = versions;
  }

  /**
   * Has that version made, unless it is. Returns whether it is ready.
   *
   * @param key equal for the same message in the same form
   * @param prepare called at once, if nobody has made it lately
   */
  public boolean order(
      Object key,
      Policy policy,
      ShaperChain chain,
      int importance,
      Supplier<ShapedVersionCache.Work<V>> prepare) {
    if (!key.equals(message)) {
      orders = new HashMap<>(2);
      message = key;
    }
    Order order =
        orders.computeIfAbsent(
            chain, unused -> new Order(versions.of(key, chain, importance, prepare)));
    latest = order;
    askedBy = policy;
    return order.result.isDone();
  }

  /** The message is to go as it is, unless another order follows. */
  public void cancel() {
    latest = null;
  }

  /** Runs the action when the latest order is ready, in place of any earlier action. */
  public void whenReady(Runnable action) {
    Order order = requireNonNull(latest);
    if (order.action.getAndSet(action) == null) {
      Future<?> unused =
          order.result.whenComplete(
              (made, failure) -> {
                order.noteReady();
                requireNonNull(order.action.getAndSet(null)).run();
              });
    }
  }

  /** What came of the latest order; null for the original. */
  public @Nullable V peek() {
    return latest == null || !latest.result.isDone() || latest.result.isCompletedExceptionally()
        ? null
        : latest.result.join().version;
  }

  /** As {@link #peek}, for a message that has passed the gate. It is counted and forgotten. */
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
    orders = Collections.emptyMap();
    message = null;
    latest = null;
    return made;
  }

  private final class Order {
    final CompletableFuture<ShapingOutcome<V>> result;
    final AtomicReference<@Nullable Runnable> action = new AtomicReference<>();

    private final long placedNanos = System.nanoTime();

    /** 0 if the gate never had to wait for it. */
    volatile long readyAfterNanos;

    Order(CompletableFuture<ShapingOutcome<V>> result) {
      this.result = result;
    }

    void noteReady() {
      if (readyAfterNanos == 0) {
        readyAfterNanos = System.nanoTime() - placedNanos;
      }
    }
  }
}
