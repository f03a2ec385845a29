package sluice.agent.jms.gate;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.Supplier;
import sluice.agent.runtime.Log;
import sluice.enforcement.Choice;
import sluice.enforcement.permit.Call;
import sluice.policy.match.Operation;

/**
 * Holds a thread that has a message until the policy lets it be handled. The message is never kept
 * from it for good, and nothing here throws.
 */
public final class HandlerGate {
  private static final String PLACE = "a listener's gate";

  private HandlerGate() {}

  /** Begins the handling, which {@link Caller#finish} ends. */
  public static void enter(Caller caller, Passenger message, boolean polled) {
    try {
      Choice choice = pace(caller, Operation.SUBSCRIBE, message);
      while (!begin(caller, message, choice, polled)) {
        choice = choose(caller, Operation.SUBSCRIBE, message);
      }
      recordLatency(choice, message);
    } catch (RuntimeException | Error fault) {
      giveUp(caller, fault);
    }
  }

  /**
   * For a message that needs no permit of its own: one that is browsed, or received while another
   * is in hand.
   */
  public static void pass(Caller caller, Operation operation, Passenger message) {
    try {
      Choice choice = pace(caller, operation, message);
      if (operation == Operation.SUBSCRIBE) {
        recordLatency(choice, message);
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
        await(handling, handling.call, () -> "capacity.handlers");
      }
    } catch (RuntimeException | Error fault) {
      giveUp(caller, fault);
    }
  }

  /** False if the policy changed meanwhile. */
  private static boolean begin(Caller caller, Passenger message, Choice choice, boolean polled) {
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
    await(handling, call, () -> Wait.reason(choice, "capacity.handlers"));
    return !call.isOutdated();
  }

  private static void await(Handling handling, Call call, Supplier<String> reason) {
    if (!call.mustWait()) {
      return;
    }
    long since = System.nanoTime();
    handling.pause();
    try (Wait wait = new Wait(Endpoint.UNKNOWN, handling.consumer)) {
      while (call.mustWait()) {
        if (wait.consumerCloses() || wait.isInterrupted()) {
          call.hurry();
        }
        if (call.mustWait()) {
          wait.park(Long.MAX_VALUE, reason);
        }
      }
    } finally {
      handling.resumeAfter(System.nanoTime() - since);
    }
  }

  private static Choice pace(Caller caller, Operation operation, Passenger message) {
    Choice first = choose(caller, operation, message);
    if (caller.turnstile.pass(first, SendGate.cost(first, message))) {
      return first;
    }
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
        wait.park(Long.MAX_VALUE, () -> Wait.reason(choice, "a limit"));
      }
    }
  }

  private static Choice choose(Caller caller, Operation operation, Passenger message) {
    return caller.turnstile.choose(
        operation, message.endpoint().party.client, message.address(), message);
  }

  private static void recordLatency(Choice choice, Passenger message) {
    long sent = message.sentMillis();
    if (sent > 0) {
      choice.record(MILLISECONDS.toMicros(System.currentTimeMillis() - sent));
    }
  }

  private static void giveUp(Caller caller, Throwable fault) {
    Log.fault(PLACE, fault);
    caller.finish();
    caller.turnstile.giveUp();
  }
}
