package sluice.agent.jms.gate;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.agent.runtime.AgentRuntime;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.permit.HandlerCall;
import sluice.spi.message.Address;

/**
 * Makes a thread wait before it calls {@code receive}, for a provider that acknowledges the message
 * before Sluice can see it. Such a message is never held, since a crash would lose it.
 *
 * <p>The next message is not known, so the thread reserves what the previous one needed. The
 * message that comes is then charged in place of that estimate, as a debt if need be.
 */
public final class PreReceiveGate implements HandlerCall.Holder {
  private static final int MOST_DESTINATIONS = 1000;

  /**
   * The latest estimate for each destination, for a container that makes a new consumer for each
   * message.
   */
  private static final Map<Address, Estimate> BY_DESTINATION = new ConcurrentHashMap<>();

  private final ThreadState caller;
  private final Estimate estimate;
  private boolean charged;
  private @Nullable HandlerCall permit;

  private PreReceiveGate(ThreadState caller, Estimate estimate) {
    this.caller = caller;
    this.estimate = estimate;
  }

  /** Null if the consumer's next receive has nothing to wait for. */
  public static @Nullable PreReceiveGate of(ThreadState caller, EndpointState consumer) {
    if (!consumer.hasReceived) {
      consumer.hasReceived = true;
      consumer.estimate = BY_DESTINATION.get(sourceOf(consumer));
    }
    Estimate estimate = consumer.estimate;
    return estimate == null || !caller.gate.isCurrent(estimate.trafficClass)
        ? null
        : new PreReceiveGate(caller, estimate);
  }

  /** The consumer has no backlog, so it reserves nothing until a message has come. */
  public static void forget(EndpointState consumer) {
    consumer.estimate = null;
  }

  /** Bases the next estimate on an acknowledged message that has passed without a wait. */
  static void remember(ThreadState caller, TrafficClass trafficClass, GatedMessage message) {
    EndpointState consumer = message.endpoint();
    boolean needsPermit = caller.gate.needsPermit(trafficClass) && !message.address().isTemporary();
    if (!needsPermit && !caller.gate.hasRates(trafficClass)) {
      consumer.estimate = null;
      BY_DESTINATION.remove(sourceOf(consumer));
      return;
    }
    Estimate estimate =
        new Estimate(
            trafficClass, message.address(), SendGate.cost(trafficClass, message), needsPermit);
    consumer.estimate = estimate;
    if (BY_DESTINATION.size() >= MOST_DESTINATIONS) {
      BY_DESTINATION.clear();
    }
    BY_DESTINATION.put(sourceOf(consumer), estimate);
    AgentRuntime.get()
        .log
        .leftAlone(
            "acknowledged on receive",
            "messages that the JMS provider acknowledges within receive are never held; limits apply"
                + " before the next receive, so a burst can exceed them by one message"
                + " for each polling thread");
  }

  /**
   * Waits for the estimate's reservation and permit. A close, an interrupt or a new policy ends the
   * wait.
   *
   * @param nested whether the thread already runs under a permit
   * @return false if the time ran out
   */
  public boolean await(EndpointState consumer, boolean nested, long timeoutNanos) {
    try (ThreadWait wait = new ThreadWait(EndpointState.UNKNOWN, consumer)) {
      while (!wait.consumerCloses()
          && !wait.isInterrupted()
          && caller.gate.isCurrent(estimate.trafficClass)
          && !reserve(nested)) {
        long left = timeoutNanos - wait.nanos();
        if (left <= 0) {
          return false;
        }
        wait.park(left, () -> ThreadWait.reason(estimate.trafficClass, "capacity.handlers"));
      }
    } catch (RuntimeException | Error fault) {
      AgentRuntime.get().log.fault("a listener's gate", fault);
    } finally {
      caller.gate.giveUp();
    }
    return true;
  }

  /** Refunds the estimate, before the message that came is charged. Harmless to repeat. */
  public void refund() {
    if (charged) {
      charged = false;
      caller.gate.refund(estimate.trafficClass, estimate.cost);
    }
  }

  /**
   * Gives back all that was reserved, after the message that came has its own permit, or if none
   * came.
   */
  public void release() {
    refund();
    if (permit != null) {
      permit.end();
    }
  }

  @Override
  public boolean isParked() {
    return false;
  }

  @Override
  public boolean hasLapsed(long nowNanos) {
    return false;
  }

  @Override
  public @Nullable Address replyTo() {
    return null;
  }

  private boolean reserve(boolean nested) {
    charged = charged || caller.gate.pass(estimate.trafficClass, estimate.cost);
    if (charged && permit == null && estimate.needsPermit && !nested) {
      permit = caller.gate.call(estimate.trafficClass, estimate.address, this);
    }
    return charged && (permit == null || !permit.mustWait());
  }

  private static Address sourceOf(EndpointState consumer) {
    return consumer.source != null ? consumer.source : EndpointState.NO_ADDRESS;
  }

  /** What a consumer's previous message needed. */
  static final class Estimate {
    final TrafficClass trafficClass;
    final Address address;
    final long cost;
    final boolean needsPermit;

    Estimate(TrafficClass trafficClass, Address address, long cost, boolean needsPermit) {
      this.trafficClass = trafficClass;
      this.address = address;
      this.cost = cost;
      this.needsPermit = needsPermit;
    }
  }
}
