package sluice.enforcement.application;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.permit.HandlerCall;
import sluice.spi.application.Admission;
import sluice.spi.application.Endpoint;
import sluice.spi.application.GatedMessage;
import sluice.spi.application.HandlerGate;
import sluice.spi.application.ReceiveReservation;
import sluice.spi.message.Operation;

/**
 * Applies rate limits, handler permits and {@code max-delay} to the messages that one thread
 * receives.
 */
final class PolicyHandlerGate implements HandlerGate {
  private static final String PLACE = "pacing a listener";

  private final CallerState caller;
  private final ApplicationGates gates;
  private final ContainerCallGate containerCalls;

  PolicyHandlerGate(CallerState caller, ApplicationGates gates) {
    this.caller = caller;
    this.gates = gates;
    containerCalls = new ContainerCallGate(caller, gates);
  }

  @Override
  public boolean enter(GatedMessage message, boolean polled) {
    try {
      caller.waitedNanos = 0;
      ToLongFunction<TrafficClass> timeLeft = timeLeft(message);
      TrafficClass trafficClass = pace(Operation.SUBSCRIBE, message, timeLeft);
      while (true) {
        if (timeLeft.applyAsLong(trafficClass) <= 0) {
          caller.finish();
          gates.countOverdue(requireNonNull(trafficClass.settings.drops.maxDelayFrom), message);
          return false;
        }
        if (begin(message, trafficClass, polled, timeLeft)) {
          if (caller.hasAcknowledged() && polled) {
            PreReceiveGate.remember(caller, trafficClass, message);
          }
          TrafficClass counted = count(trafficClass, message, caller.waitedNanos);
          CurrentMessage currentMessage = caller.currentMessage();
          if (currentMessage != null) {
            currentMessage.begin(counted, !(polled && message.address().isTemporary()));
            currentMessage.isLimited =
                currentMessage.call != null || caller.gate.hasRates(trafficClass);
            if (currentMessage.isLimited && !polled) {
              message.markCharged();
              reportIfUnpaced();
            }
          }
          return true;
        }
        trafficClass = classify(Operation.SUBSCRIBE, message);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(fault);
      return true;
    }
  }

  @Override
  public boolean enterAtOnce(GatedMessage message, @Nullable Admission admission) {
    try {
      return containerCalls.enter(message, (MessageAdmission) admission);
    } catch (RuntimeException | Error fault) {
      giveUp(fault);
      return true;
    }
  }

  @Override
  public @Nullable Admission awaitAdmission(GatedMessage message) {
    try {
      return containerCalls.awaitAdmission(message);
    } catch (RuntimeException | Error fault) {
      gates.log.fault(PLACE, fault);
      return new MessageAdmission(message.endpoint(), () -> {});
    }
  }

  private void reportIfUnpaced() {
    if (caller.hasAcknowledged()) {
      gates.log.leftAlone(
          "acknowledged before the listener",
          "listeners are not held, since the JMS provider acknowledges a message before it calls"
              + " them; their messages still count against limits");
    }
  }

  @Override
  public void enterAgain(GatedMessage message) {
    try {
      TrafficClass trafficClass = classify(Operation.SUBSCRIBE, message);
      boolean needsPermit = caller.gate.needsPermit(trafficClass);
      CurrentMessage currentMessage =
          new CurrentMessage(caller, message, trafficClass, false, needsPermit);
      caller.take(currentMessage);
      if (needsPermit) {
        currentMessage.call = caller.gate.call(trafficClass, message.address(), currentMessage);
        currentMessage.call.startNow();
      }
    } catch (RuntimeException | Error fault) {
      giveUp(fault);
    }
  }

  /** The nanoseconds until the message is dropped. */
  private ToLongFunction<TrafficClass> timeLeft(GatedMessage message) {
    if (!gates.enforcer.snapshot().drops || message.endpoint().session() == null) {
      return trafficClass -> Long.MAX_VALUE;
    }
    // No provider says when a message reached its prefetch buffer.
    long arrived = System.nanoTime();
    return trafficClass ->
        trafficClass.mayDropInApplication(message)
            ? trafficClass.maxDelayNanos(arrived) - (System.nanoTime() - arrived)
            : Long.MAX_VALUE;
  }

  @Override
  public void pass(Operation operation, GatedMessage message) {
    try {
      caller.waitedNanos = 0;
      TrafficClass trafficClass = pace(operation, message, any -> Long.MAX_VALUE);
      if (operation == Operation.SUBSCRIBE) {
        if (caller.hasAcknowledged()) {
          PreReceiveGate.remember(caller, trafficClass, message);
        }
        count(trafficClass, message, caller.waitedNanos);
      } else {
        PolicySendGate.count(trafficClass, message, caller.waitedNanos);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(fault);
    }
  }

  @Override
  public boolean passesOn(Endpoint from) {
    CurrentMessage current = caller.currentMessage();
    return current != null && (!current.isPolled() || from.session() == null);
  }

  @Override
  public @Nullable ReceiveReservation reserve(Endpoint consumer) {
    return PreReceiveGate.of(caller, (EndpointState) consumer);
  }

  @Override
  public boolean nests(Endpoint endpoint) {
    EndpointState consumer = (EndpointState) endpoint;
    try {
      CurrentMessage currentMessage = caller.currentMessage();
      if (currentMessage != null && currentMessage.includesReceiveFrom(consumer)) {
        if (currentMessage.call != null) {
          currentMessage.call.receiving();
        }
        return true;
      }
      PolledPermits.endPreviousOf(consumer);
    } catch (RuntimeException | Error fault) {
      gates.log.fault(PLACE, fault);
    }
    caller.finish();
    return false;
  }

  @Override
  public void resume(boolean answered) {
    try {
      CurrentMessage currentMessage = caller.currentMessage();
      if (currentMessage != null && currentMessage.call != null) {
        currentMessage.call.resume(answered);
        startUnlessItMayWait(currentMessage.call);
        await(currentMessage, currentMessage.call, () -> "capacity.handlers", () -> Long.MAX_VALUE);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(fault);
    }
  }

  /**
   * Makes the message the current one, and waits for its permit. False if the policy changed
   * meanwhile, or the time ran out.
   */
  private boolean begin(
      GatedMessage message,
      TrafficClass trafficClass,
      boolean polled,
      ToLongFunction<TrafficClass> timeLeft) {
    // A thread that takes a reply is not a container, and would keep the permit for its whole
    // lease.
    boolean needsPermit =
        caller.gate.needsPermit(trafficClass) && !(polled && message.address().isTemporary());
    CurrentMessage currentMessage =
        new CurrentMessage(caller, message, trafficClass, polled, needsPermit);
    caller.take(currentMessage);
    if (!needsPermit) {
      return true;
    }
    HandlerCall call = caller.gate.call(trafficClass, message.address(), currentMessage);
    currentMessage.call = call;
    if (!call.mustWait()) {
      return !call.isOutdated();
    }
    startUnlessItMayWait(call);
    caller.waitedNanos +=
        await(
            currentMessage,
            call,
            () -> ThreadWait.reason(trafficClass, "capacity.handlers"),
            () -> timeLeft.applyAsLong(trafficClass));
    if (call.mustWait()) {
      call.end();
      return false;
    }
    return !call.isOutdated();
  }

  private void startUnlessItMayWait(HandlerCall call) {
    if (call.mustWait() && !caller.beginWait()) {
      call.startNow();
    }
  }

  /** Waits for the permit, and returns the nanoseconds that it waited. */
  private long await(
      CurrentMessage currentMessage,
      HandlerCall call,
      Supplier<String> reason,
      LongSupplier timeLeft) {
    if (!call.mustWait()) {
      return 0;
    }
    long since = System.nanoTime();
    currentMessage.pause();
    try (ThreadWait wait = new ThreadWait(gates, gates.unknown, currentMessage.consumer)) {
      for (long left; call.mustWait() && (left = timeLeft.getAsLong()) > 0; ) {
        if (wait.consumerCloses() || wait.isInterrupted()) {
          call.hurry();
        }
        if (call.mustWait()) {
          wait.park(left, reason);
        }
      }
    } finally {
      currentMessage.resumeAfter(System.nanoTime() - since);
    }
    return System.nanoTime() - since;
  }

  /**
   * Waits until the rate limits admit the message. Returns without a reservation if the time runs
   * out.
   */
  private TrafficClass pace(
      Operation operation, GatedMessage message, ToLongFunction<TrafficClass> timeLeft) {
    TrafficClass first = classify(operation, message);
    if (timeLeft.applyAsLong(first) <= 0
        || caller.gate.pass(first, PolicySendGate.cost(first, message))) {
      return first;
    }
    if (!caller.beginWait()) {
      caller.gate.passAnyway(first, PolicySendGate.cost(first, message));
      return first;
    }
    long since = System.nanoTime();
    try (ThreadWait wait =
        new ThreadWait(gates, gates.unknown, (EndpointState) message.endpoint())) {
      while (true) {
        TrafficClass trafficClass = classify(operation, message);
        if (caller.gate.pass(trafficClass, PolicySendGate.cost(trafficClass, message))) {
          return trafficClass;
        }
        if (wait.consumerCloses() || wait.isInterrupted()) {
          caller.gate.passAnyway(trafficClass, PolicySendGate.cost(trafficClass, message));
          return trafficClass;
        }
        long left = timeLeft.applyAsLong(trafficClass);
        if (left <= 0) {
          caller.gate.giveUp();
          return trafficClass;
        }
        wait.park(left, () -> ThreadWait.reason(trafficClass, "a limit"));
      }
    } finally {
      caller.waitedNanos += System.nanoTime() - since;
    }
  }

  private TrafficClass classify(Operation operation, GatedMessage message) {
    return caller.gate.classify(
        operation, ConnectionState.of(message).client, message.address(), message);
  }

  /** Counts a message whose handling starts now. */
  static TrafficClass count(TrafficClass trafficClass, GatedMessage message, long waitedNanos) {
    TrafficClass counted = PolicySendGate.count(trafficClass, message, waitedNanos);
    long sent = message.sentMillis();
    if (sent > 0) {
      counted.timeEndToEnd(MILLISECONDS.toNanos(System.currentTimeMillis() - sent));
    }
    return counted;
  }

  private void giveUp(Throwable fault) {
    gates.log.fault(PLACE, fault);
    caller.finish();
    caller.gate.giveUp();
  }
}
