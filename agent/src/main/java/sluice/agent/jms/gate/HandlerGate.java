package sluice.agent.jms.gate;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.ToLongFunction;
import sluice.agent.runtime.Log;
import sluice.enforcement.Choice;
import sluice.enforcement.permit.Call;
import sluice.policy.match.Operation;

/**
 * Holds a thread that has a message until the policy lets it be handled. Only {@code max-delay}
 * keeps the message from it for good, and nothing here throws.
 */
public final class HandlerGate {
  private static final String PLACE = "a listener's gate";

  private HandlerGate() {}

  /** Begins the handling, which {@link Caller#finish} ends. False if the message is dropped. */
  public static boolean enter(Caller caller, Passenger message, boolean polled) {
    try {
      caller.waitedNanos = 0;
      if (!polled && PassedMessages.contains(message.original())) {
        enterAgain(caller, message);
        return true;
      }
      ToLongFunction<Choice> timeLeft = timeLeft(caller, message);
      Choice choice = pace(caller, Operation.SUBSCRIBE, message, timeLeft);
      while (true) {
        if (timeLeft.applyAsLong(choice) <= 0) {
          caller.finish();
          Overdue.count(requireNonNull(choice.verdict.drops.maxDelayFrom), message);
          return false;
        }
        if (begin(caller, message, choice, polled, timeLeft)) {
          if (caller.hasAcknowledged() && polled) {
            PreReceiveGate.remember(caller, choice, message);
          }
          Choice counted = count(caller, choice, message);
          Handling handling = caller.handling();
          if (handling != null) {
            handling.begin(counted, !(polled && message.address().isTemporary()));
            handling.isLimited = handling.call != null || caller.turnstile.hasRates(choice);
            if (handling.isLimited && !polled) {
              PassedMessages.add(message.original());
              reportIfUnpaced(caller);
            }
          }
          return true;
        }
        choice = choose(caller, Operation.SUBSCRIBE, message);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(caller, fault);
      return true;
    }
  }

  private static void reportIfUnpaced(Caller caller) {
    if (caller.hasAcknowledged()) {
      Log.leftAlone(
          "acknowledged before the listener",
          "listeners are not held, since the JMS provider acknowledges a message before it calls"
              + " them; their messages still count against limits");
    }
  }

  /** The call takes a permit without a wait, so that messages not yet received wait for it. */
  private static void enterAgain(Caller caller, Passenger message) {
    Choice choice = choose(caller, Operation.SUBSCRIBE, message);
    boolean needsPermit = caller.turnstile.needsPermit(choice);
    Handling handling = new Handling(caller.thread, message, choice, false, needsPermit);
    caller.take(handling);
    if (needsPermit) {
      handling.call = caller.turnstile.call(choice, message.address(), handling);
      handling.call.startNow();
    }
  }

  /** The nanoseconds until the message is dropped. */
  private static ToLongFunction<Choice> timeLeft(Caller caller, Passenger message) {
    if (!caller.enforcer.snapshot().drops || message.endpoint().session() == null) {
      return choice -> Long.MAX_VALUE;
    }
    // No provider says when a message reached its prefetch buffer.
    long arrived = System.nanoTime();
    return choice ->
        choice.mayDropInApplication(message)
            ? choice.maxDelayNanos(arrived) - (System.nanoTime() - arrived)
            : Long.MAX_VALUE;
  }

  /**
   * For a message that needs no permit of its own: one that is browsed, or received while another
   * is in hand.
   */
  public static void pass(Caller caller, Operation operation, Passenger message) {
    try {
      caller.waitedNanos = 0;
      Choice choice = pace(caller, operation, message, any -> Long.MAX_VALUE);
      if (operation == Operation.SUBSCRIBE) {
        if (caller.hasAcknowledged()) {
          PreReceiveGate.remember(caller, choice, message);
        }
        count(caller, choice, message);
      } else {
        SendGate.count(choice, message, caller.waitedNanos);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(caller, fault);
    }
  }

  /** Before a receive: true if it is part of the present call, and otherwise that call is over. */
  public static boolean nests(Caller caller, Endpoint consumer) {
    try {
      Handling handling = caller.handling();
      if (handling != null && handling.includesReceiveFrom(consumer)) {
        if (handling.call != null) {
          handling.call.receiving();
        }
        return true;
      }
      PolledPermits.endPreviousOf(consumer);
    } catch (RuntimeException | Error fault) {
      Log.fault(PLACE, fault);
    }
    caller.finish();
    return false;
  }

  /** After a send or a nested receive: waits for the permit that may have been lent. */
  public static void resume(Caller caller, boolean answered) {
    try {
      Handling handling = caller.handling();
      if (handling != null && handling.call != null) {
        handling.call.resume(answered);
        startUnlessItMayWait(caller, handling.call);
        await(handling, handling.call, () -> "capacity.handlers", () -> Long.MAX_VALUE);
      }
    } catch (RuntimeException | Error fault) {
      giveUp(caller, fault);
    }
  }

  /** False if the policy changed meanwhile, or the time ran out. */
  private static boolean begin(
      Caller caller,
      Passenger message,
      Choice choice,
      boolean polled,
      ToLongFunction<Choice> timeLeft) {
    // A thread that takes a reply is not a container, and would keep the permit for its whole
    // lease.
    boolean needsPermit =
        caller.turnstile.needsPermit(choice) && !(polled && message.address().isTemporary());
    Handling handling = new Handling(caller.thread, message, choice, polled, needsPermit);
    caller.take(handling);
    if (!needsPermit) {
      return true;
    }
    Call call = caller.turnstile.call(choice, message.address(), handling);
    handling.call = call;
    startUnlessItMayWait(caller, call);
    caller.waitedNanos +=
        await(
            handling,
            call,
            () -> Wait.reason(choice, "capacity.handlers"),
            () -> timeLeft.applyAsLong(choice));
    if (call.mustWait()) {
      call.end();
      return false;
    }
    return !call.isOutdated();
  }

  private static void startUnlessItMayWait(Caller caller, Call call) {
    if (call.mustWait() && !caller.beginWait()) {
      call.startNow();
    }
  }

  /** Returns how long it took. */
  private static long await(
      Handling handling, Call call, Supplier<String> reason, LongSupplier timeLeft) {
    if (!call.mustWait()) {
      return 0;
    }
    long since = System.nanoTime();
    handling.pause();
    try (Wait wait = new Wait(Endpoint.UNKNOWN, handling.consumer)) {
      for (long left; call.mustWait() && (left = timeLeft.getAsLong()) > 0; ) {
        if (wait.consumerCloses() || wait.isInterrupted()) {
          call.hurry();
        }
        if (call.mustWait()) {
          wait.park(left, reason);
        }
      }
    } finally {
      handling.resumeAfter(System.nanoTime() - since);
    }
    return System.nanoTime() - since;
  }

  /** Returns without a turn if the time runs out. */
  private static Choice pace(
      Caller caller, Operation operation, Passenger message, ToLongFunction<Choice> timeLeft) {
    Choice first = choose(caller, operation, message);
    if (timeLeft.applyAsLong(first) <= 0
        || caller.turnstile.pass(first, SendGate.cost(first, message))) {
      return first;
    }
    if (!caller.beginWait()) {
      caller.turnstile.passAnyway(first, SendGate.cost(first, message));
      return first;
    }
    long since = System.nanoTime();
    try (Wait wait = new Wait(Endpoint.UNKNOWN, message.endpoint())) {
      while (true) {
        Choice choice = choose(caller, operation, message);
        if (caller.turnstile.pass(choice, SendGate.cost(choice, message))) {
          return choice;
        }
        if (wait.consumerCloses() || wait.isInterrupted()) {
          caller.turnstile.passAnyway(choice, SendGate.cost(choice, message));
          return choice;
        }
        long left = timeLeft.applyAsLong(choice);
        if (left <= 0) {
          caller.turnstile.giveUp();
          return choice;
        }
        wait.park(left, () -> Wait.reason(choice, "a limit"));
      }
    } finally {
      caller.waitedNanos += System.nanoTime() - since;
    }
  }

  private static Choice choose(Caller caller, Operation operation, Passenger message) {
    return caller.turnstile.choose(
        operation, message.endpoint().party.client, message.address(), message);
  }

  private static Choice count(Caller caller, Choice choice, Passenger message) {
    Choice counted = SendGate.count(choice, message, caller.waitedNanos);
    long sent = message.sentMillis();
    if (sent > 0) {
      counted.timeEndToEnd(MILLISECONDS.toNanos(System.currentTimeMillis() - sent));
    }
    return counted;
  }

  private static void giveUp(Caller caller, Throwable fault) {
    Log.fault(PLACE, fault);
    caller.finish();
    caller.turnstile.giveUp();
  }
}
