package sluice.enforcement;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.demand.ConsumerDemand;
import sluice.enforcement.demand.ShapedVersionSelector;
import sluice.enforcement.shape.VersionRequest;
import sluice.policy.model.Policy;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.message.Operation;

/**
 * Selects and requests the shaped versions of one consumer's messages, and measures the traffic
 * that the consumer is offered. Guarded by the same lock as the consumer's gate.
 */
final class ConsumerShaping {
  /**
   * A message is not dropped while it is being shaped, nor just afterwards; or under load none
   * would ever get out.
   */
  private static final long SHAPING_REPRIEVE_NANOS = SECONDS.toNanos(6);

  private static final long SHAPED_REPRIEVE_NANOS = MILLISECONDS.toNanos(50);

  final VersionRequest versions;
  private final Enforcer enforcer;
  private final BooleanSupplier isHeld;
  private final Runnable wake;
  private volatile @Nullable ConsumerDemand demand;
  private @Nullable PolicyDropController drops;
  private @Nullable Policy fitFor;
  private ShapedVersionSelector selector = new ShapedVersionSelector(0);

  /** Identifies the current message, which keeps its version while it waits for its reservation. */
  private long currentStamp;

  private int currentVersion = -1;
  private @Nullable TrafficClass currentClass;

  ConsumerShaping(
      Enforcer enforcer, VersionRequest versions, BooleanSupplier isHeld, Runnable wake) {
    this.enforcer = enforcer;
    this.versions = versions;
    this.isHeld = isHeld;
    this.wake = wake;
  }

  void asks(
      PolicyDropController from,
      Classifier classifier,
      TrafficClass trafficClass,
      OutboundMessage message) {
    ConsumerDemand own = demand;
    if (own == null || drops != from) {
      close();
      own = new ConsumerDemand(from.arrivalRate, isHeld);
      drops = from;
      demand = own;
      enforcer.demands.add(own);
    }
    own.asks(
        classifier.linkName(),
        trafficClass.chain,
        from.waitedNanos(classifier.address, message.stamp()),
        enforcer.nowNanos());
  }

  void sent(OutboundMessage message, long bytes) {
    ConsumerDemand own = demand;
    if (own != null) {
      own.sent(message.wireBytes(), bytes, enforcer.nowNanos());
    }
  }

  /**
   * The size of the version that will be sent; or {@link VersionRequest#BEING_SHAPED}, and then a
   * wake follows.
   */
  long shapedBytes(Policy policy, TrafficClass trafficClass, OutboundMessage message) {
    int count = requireNonNull(policy.shape).size();
    ConsumerDemand own = demand;
    if (count == 1 || own == null) {
      return bytesOf(policy, 0, trafficClass, message);
    }
    if (fitFor != policy) {
      fitFor = policy;
      selector = new ShapedVersionSelector(count);
    }
    if (currentVersion < 0 || currentStamp != message.stamp() || currentClass != trafficClass) {
      long now = enforcer.nowNanos();
      double budget =
          ShapedVersionSelector.budget(
              enforcer.demands,
              own,
              enforcer.scheduling(),
              Math.max(0, message.backlog() - 1),
              now);
      currentVersion =
          selector.choose(
              own,
              budget,
              message.wireBytes(),
              version -> bytesOf(policy, version, trafficClass, message),
              now);
      currentStamp = message.stamp();
      currentClass = trafficClass;
      for (int i = 0; currentVersion > 0 && i < trafficClass.classifier.bottlenecks.length; i++) {
        trafficClass.classifier.bottlenecks[i].noteUnmetDemand();
      }
    }
    return currentVersion < 0
        ? VersionRequest.BEING_SHAPED
        : bytesOf(policy, currentVersion, trafficClass, message);
  }

  /** Any thread may call. */
  void close() {
    ConsumerDemand own = demand;
    if (own != null) {
      enforcer.demands.remove(own);
    }
  }

  private long bytesOf(
      Policy policy, int version, TrafficClass trafficClass, OutboundMessage message) {
    long bytes = // A browser sees what is stored.
        trafficClass.classifier.owner.operation == Operation.QUERY
            ? message.wireBytes()
            : versions.request(message, policy, version, trafficClass.importance);
    if (bytes == VersionRequest.BEING_SHAPED) {
      PolicyDropController from = (PolicyDropController) message.dropController();
      long stamp = message.stamp();
      reprieve(from, stamp, SHAPING_REPRIEVE_NANOS);
      versions.whenReady(
          () -> {
            reprieve(from, stamp, SHAPED_REPRIEVE_NANOS);
            wake.run();
          });
    }
    return bytes;
  }

  private static void reprieve(@Nullable PolicyDropController from, long stamp, long nanos) {
    if (from != null) {
      from.reprieve(stamp, nanos);
    }
  }
}
