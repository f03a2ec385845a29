package sluice.enforcement.shape;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicReference;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.Policy;
import sluice.shaping.ShaperChain;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.shape.ShapeableMessage;
import sluice.spi.shape.ShapedVersion;

/**
 * Requests shaped versions of the message that waits at one gate, and keeps them for as long as it
 * waits there. The gate's lock guards it.
 */
public final class ShapedVersionRequest implements VersionRequest {
  private final Shaping shaping;
  private Map<ShaperChain, Request> requests = Collections.emptyMap();
  private @Nullable Object message;
  private @Nullable Request latest;
  private @Nullable Policy askedBy;

  public ShapedVersionRequest(Shaping shaping) {
    this.shaping = shaping;
  }

  @Override
  public long request(OutboundMessage original, Policy policy, int version, int importance) {
    PolicyShapingRule rule = shaping.ruleOf(policy, version);
    ShapeableMessage shapeable =
        rule.chain.appliesTo(original.field(ShaperChain.MARK)) ? original.shapeable() : null;
    if (shapeable == null || !(rule.rewrites() || shapeable.isCompressible())) {
      cancel();
      return original.wireBytes();
    }

    Object key = shapeable.cacheKey();
    if (!key.equals(message)) {
      requests = new HashMap<>(2);
      message = key;
    }
    Request pending =
        requests.computeIfAbsent(
            rule.chain, unused -> new Request(shaping.cache.of(shapeable, rule, importance)));
    latest = pending;
    askedBy = policy;
    if (!pending.result.isDone()) {
      return BEING_SHAPED;
    }
    ShapedVersion made = peek();
    return made == null ? original.wireBytes() : shapeable.wireBytesOf(made);
  }

  @Override
  public boolean isShaped() {
    return peek() != null;
  }

  @Override
  public void cancel() {
    latest = null;
  }

  @Override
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
  private @Nullable ShapedVersion peek() {
    return latest == null || !latest.result.isDone() || latest.result.isCompletedExceptionally()
        ? null
        : latest.result.join().version;
  }

  @Override
  public @Nullable ShapedVersion take() {
    if (message == null) {
      return null;
    }
    ShapedVersion made = peek();
    if (latest != null) {
      Policy policy = requireNonNull(askedBy);
      long nanos = latest.readyAfterNanos;
      Future<?> unused =
          latest.result.whenComplete(
              (result, failure) -> {
                if (failure != null) {
                  shaping.log.fault("shaping a message", failure);
                } else {
                  result.count(shaping.events, policy, nanos);
                }
              });
    }
    requests = Collections.emptyMap();
    message = null;
    latest = null;
    return made;
  }

  private static final class Request {
    final CompletableFuture<ShapingOutcome> result;
    final AtomicReference<@Nullable Runnable> action = new AtomicReference<>();

    private final long placedNanos = System.nanoTime();

    /** How long the version took; 0 if the gate never had to wait for it. */
    volatile long readyAfterNanos;

    Request(CompletableFuture<ShapingOutcome> result) {
      this.result = result;
    }

    void noteReady() {
      if (readyAfterNanos == 0) {
        readyAfterNanos = System.nanoTime() - placedNanos;
      }
    }
  }
}
