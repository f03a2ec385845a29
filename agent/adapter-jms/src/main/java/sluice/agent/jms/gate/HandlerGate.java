package sluice.agent.jms.gate;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import sluice.agent.runtime.AgentRuntime;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.permit.HandlerCall;
import sluice.spi.message.Operation;

/**
 * Blocks a thread that has received a message until the policy lets it handle that message. Only
 * {@code max-delay} keeps a message from the application for good, and nothing here throws.
 */
public final class HandlerGate {
  private static final String PLACE = "a listener's gate";

  private HandlerGate() {}

  /**
   * Begins the handling, which {@link ThreadState#finish} ends. False if the message is dropped.
   */
  public static boolean enter(ThreadState caller, GatedMessage message, boolean polled) {
    try {
      caller.waitedNanos = 0;
      if (!polled && PassedMessages.contains(message.original())) {
        enterAgain(caller, message);
        return true;
      }
      ToLongFunction<TrafficClass> timeLeft = timeLeft(caller, message);
      TrafficClass trafficClass = pace(caller, Operation.SUBSCRIBE, message, timeLeft);
      while (true) {
        if (timeLeft.applyAsLong(trafficClass) <= 0) {
          caller.finish();
          OverdueMessages.count(requireNonNull(trafficClass.settings.drops.maxDelayFrom), message);
          return false;
        }
        if (begin(caller, message, trafficClass, polled, timeLeft)) {
          if (caller.hasAcknowledged() && polled) {
            PreReceiveGate.remember(caller, trafficClass, message);
          }
          TrafficClass counted = count(caller, trafficClass, message);
          CurrentMessage currentMessage = caller.currentMessage();
          if (currentMessage != null) {
            currentMessage.begin(counted, !(polled && message.address().isTemporary()));
            currentMessage.isLimited =
                currentMessage.call != null || caller.gate.hasRates(trafficClass);
            if (currentMessage.isLimited && !polled) {
              PassedMessages.add(message.original());
              reportIfUnpaced(caller);
            }
          }
          return true;
        }
        trafficClass = classify(caller, Operation.SUBSCRIBE, message);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(caller, fault);
      return true;
    }
  }

  private static void reportIfUnpaced(ThreadState caller) {
    if (caller.hasAcknowledged()) {
      AgentRuntime.get()
          .log
          .leftAlone(
              "acknowledged before the listener",
              "listeners are not held, since the JMS provider acknowledges a message before it calls"
                  + " them; their messages still count against limits");
    }
  }

  /**
   * Begins a listener's call for a message that has already passed the gate. The call takes a
   * permit without a wait, so that messages not yet received wait for it.
   */
  private static void enterAgain(ThreadState caller, GatedMessage message) {
    TrafficClass trafficClass = classify(caller, Operation.SUBSCRIBE, message);
    boolean needsPermit = caller.gate.needsPermit(trafficClass);
    CurrentMessage currentMessage =
        new CurrentMessage(caller.thread, message, trafficClass, false, needsPermit);
    caller.take(currentMessage);
    if (needsPermit) {
      currentMessage.call = caller.gate.call(trafficClass, message.address(), currentMessage);
      currentMessage.call.startNow();
    }
  }

  /** The nanoseconds until the message is dropped. */
  private static ToLongFunction<TrafficClass> timeLeft(ThreadState caller, GatedMessage message) {
    if (!caller.enforcer.snapshot().drops || message.endpoint().session() == null) {
      return trafficClass -> Long.MAX_VALUE;
    }
    // No provider says when a message reached its prefetch buffer.
    long arrived = System.nanoTime();
    return trafficClass ->
        trafficClass.mayDropInApplication(message)
            ? trafficClass.maxDelayNanos(arrived) - (System.nanoTime() - arrived)
            : Long.MAX_VALUE;
  }

  /**
   * Applies only the rate limits, to a message that needs no permit of its own: one that is
   * browsed, or received while another is being handled.
   */
  public static void pass(ThreadState caller, Operation operation, GatedMessage message) {
    try {
      caller.waitedNanos = 0;
      TrafficClass trafficClass = pace(caller, operation, message, any -> Long.MAX_VALUE);
      if (operation == Operation.SUBSCRIBE) {
        if (caller.hasAcknowledged()) {
          PreReceiveGate.remember(caller, trafficClass, message);
        }
        count(caller, trafficClass, message);
      } else {
        SendGate.count(trafficClass, message, caller.waitedNanos);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(caller, fault);
    }
  }

  /**
   * Before a receive: true if it is part of the current handler call, and otherwise that call is
   * over.
   */
  public static boolean nests(ThreadState caller, EndpointState consumer) {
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
      AgentRuntime.get().log.fault(PLACE, fault);
    }
    caller.finish();
    return false;
  }

  /** After a send or a nested receive: waits for the permit that may have been lent. */
  public static void resume(ThreadState caller, boolean answered) {
    try {
      CurrentMessage currentMessage = caller.currentMessage();
      if (currentMessage != null && currentMessage.call != null) {
        currentMessage.call.resume(answered);
        startUnlessItMayWait(caller, currentMessage.call);
        await(currentMessage, currentMessage.call, () -> "capacity.handlers", () -> Long.MAX_VALUE);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(caller, fault);
    }
  }

  /**
   * Makes the message the current one, and waits for its permit. False if the policy changed
   * meanwhile, or the time ran out.
   */
  private static boolean begin(
      ThreadState caller,
      GatedMessage message,
      TrafficClass trafficClass,
      boolean polled,
      ToLongFunction<TrafficClass> timeLeft) {
    // A thread that takes a reply is not a container, and would keep the permit for its whole
    // lease.
    boolean needsPermit =
        caller.gate.needsPermit(trafficClass) && !(polled && message.address().isTemporary());
    CurrentMessage currentMessage =
        new CurrentMessage(caller.thread, message, trafficClass, polled, needsPermit);
    caller.take(currentMessage);
    if (!needsPermit) {
      return true;
    }
    HandlerCall call = caller.gate.call(trafficClass, message.address(), currentMessage);
    currentMessage.call = call;
    startUnlessItMayWait(caller, call);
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

  private static void startUnlessItMayWait(ThreadState caller, HandlerCall call) {
    if (call.mustWait() && !caller.beginWait()) {
      call.startNow();
    }
  }

  /** Waits for the permit, and returns the nanoseconds that it waited. */
  private static long await(
      CurrentMessage currentMessage,
      HandlerCall call,
      Supplier<String> reason,
      LongSupplier timeLeft) {
    if (!call.mustWait()) {
      return 0;
    }
    long since = System.nanoTime();
    currentMessage.pause();
    try (ThreadWait wait = new ThreadWait(EndpointState.UNKNOWN, currentMessage.consumer)) {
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
  private static TrafficClass pace(
      ThreadState caller,
      Operation operation,
      GatedMessage message,
      ToLongFunction<TrafficClass> timeLeft) {
    TrafficClass first = classify(caller, operation, message);
    if (timeLeft.applyAsLong(first) <= 0
        || caller.gate.pass(first, SendGate.cost(first, message))) {
      return first;
    }
    if (!caller.beginWait()) {
      caller.gate.passAnyway(first, SendGate.cost(first, message));
      return first;
    }
    long since = System.nanoTime();
    try (ThreadWait wait = new ThreadWait(EndpointState.UNKNOWN, message.endpoint())) {
      while (true) {
        TrafficClass trafficClass = classify(caller, operation, message);
        if (caller.gate.pass(trafficClass, SendGate.cost(trafficClass, message))) {
          return trafficClass;
        }
        if (wait.consumerCloses() || wait.isInterrupted()) {
          caller.gate.passAnyway(trafficClass, SendGate.cost(trafficClass, message));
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

  private static TrafficClass classify(
      ThreadState caller, Operation operation, GatedMessage message) {
    return caller.gate.classify(
        operation, message.endpoint().connectionState.client, message.address(), message);
  }

  private static TrafficClass count(
      ThreadState caller, TrafficClass trafficClass, GatedMessage message) {
    TrafficClass counted = SendGate.count(trafficClass, message, caller.waitedNanos);
    long sent = message.sentMillis();
    if (sent > 0) {
      counted.timeEndToEnd(MILLISECONDS.toNanos(System.currentTimeMillis() - sent));
    }
    return counted;
  }

  private static void giveUp(ThreadState caller, Throwable fault) {
    AgentRuntime.get().log.fault(PLACE, fault);
    caller.finish();
    caller.gate.giveUp();
  }
}
