package sluice.agent.jms.gate;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Choice;
import sluice.enforcement.thread.ActiveObject;
import sluice.policy.match.Address;
import sluice.policy.match.Operation;
import sluice.policy.model.Policy;
import sluice.policy.text.Printable;

/** Holds a sending thread until the policy lets its message go. */
public final class SendGate {
  private static final String CAPACITY = "capacity.send";

  private SendGate() {}

  /** Before all else of a send. {@link HandlerGate#resume} must follow it. */
  public static Choice begin(Caller caller, Passenger message) {
    caller.sends++;
    Handling handling = caller.handling();
    if (handling != null) {
      Address replyTo = message.replyTo();
      handling.askedForReply |= replyTo != null;
      if (handling.call != null) {
        handling.call.sending(message.address(), replyTo);
      }
    }
    return choose(caller, message);
  }

  /**
   * Waits for the message's turn, behind any that its session handed off to the same destination.
   * Returns what is in force then.
   */
  public static Choice pass(Caller caller, Passenger message, Choice first) throws Refusal {
    Outbox outbox = message.endpoint().party.outboxes.get(first.importance);
    Outbox.Parcel ahead = outbox == null ? null : outbox.lastFor(message);
    if (ahead == null && caller.turnstile.pass(first, cost(first, message))) {
      first.record(0);
      return first;
    }
    try (Wait wait = waitFor(caller, message)) {
      if (outbox != null && ahead != null) {
        outbox.await(ahead::isSent, () -> park(wait, message, first));
      }
      while (true) {
        Choice choice = choose(caller, message);
        boolean passed = caller.turnstile.pass(choice, cost(choice, message));
        if (!passed && !park(wait, message, choice)) {
          caller.turnstile.passAnyway(choice, cost(choice, message));
          passed = true;
        }
        if (passed) {
          choice.record(NANOSECONDS.toMicros(wait.nanos()));
          return choice;
        }
      }
    } finally {
      caller.turnstile.giveUp();
    }
  }

  /** Charges a message that has gone already. */
  public static void charge(Caller caller, Passenger message) {
    Choice choice = choose(caller, message);
    caller.turnstile.passAnyway(choice, cost(choice, message));
  }

  /**
   * Puts the parcel in its connection's outbox, and waits for room if need be.
   *
   * @param courier opens what sends a new outbox's parcels; gives null if it cannot
   * @return false if the caller must send the message itself
   */
  public static boolean handOff(
      Caller caller,
      Choice choice,
      Outbox.Parcel parcel,
      Supplier<Outbox.@Nullable Courier> courier)
      throws Refusal {
    Party party = parcel.message.endpoint().party;
    while (true) {
      Outbox outbox = Outbox.of(party, choice.importance, courier);
      if (outbox == null) {
        return false;
      }
      ActiveObject.Answer answer = outbox.offer(parcel, choice.async());
      if (answer == ActiveObject.Answer.TAKEN) {
        return true;
      }
      if (answer == ActiveObject.Answer.FULL) {
        try (Wait wait = waitFor(caller, parcel.message)) {
          AtomicBoolean taken = new AtomicBoolean();
          outbox.await(
              () -> {
                ActiveObject.Answer again = outbox.offer(parcel, choice.async());
                taken.set(again == ActiveObject.Answer.TAKEN);
                return again != ActiveObject.Answer.FULL;
              },
              () -> park(wait, parcel.message, choice));
          if (taken.get()) {
            return true;
          }
        }
      }
    }
  }

  /**
   * On an outbox's thread: waits for the turn of a message that was handed off, which can no longer
   * fail.
   */
  static Choice passOrHurry(Caller caller, Passenger message, BooleanSupplier hurried) {
    try (Wait wait = new Wait(Endpoint.UNKNOWN, Endpoint.UNKNOWN)) {
      while (true) {
        Choice choice = choose(caller, message);
        if (caller.turnstile.pass(choice, cost(choice, message))) {
          return choice;
        }
        if (hurried.getAsBoolean()) {
          caller.turnstile.passAnyway(choice, cost(choice, message));
          return choice;
        }
        wait.park(Long.MAX_VALUE, () -> Wait.reason(choice, CAPACITY));
      }
    } finally {
      caller.turnstile.giveUp();
    }
  }

  static long cost(Choice choice, Passenger message) {
    return choice.countsBytes() ? message.bytes() : 1;
  }

  private static Choice choose(Caller caller, Passenger message) {
    return caller.turnstile.choose(
        Operation.PUBLISH, message.endpoint().party.client, message.address(), message);
  }

  private static Wait waitFor(Caller caller, Passenger message) {
    Handling handling = caller.handling();
    return new Wait(
        message.endpoint(),
        handling == null || handling.isPolled() ? Endpoint.UNKNOWN : handling.consumer);
  }

  /**
   * False if the send must go at once: JMS keeps a closing connection usable for a listener that it
   * waits for.
   */
  private static boolean park(Wait wait, Passenger message, Choice choice) throws Refusal {
    if (wait.consumerCloses()) {
      return false;
    }
    if (wait.isInterrupted()) {
      throw new Refusal("interrupted while waiting for " + Wait.reason(choice, CAPACITY), false);
    }
    if (wait.producerCloses() || message.isStranded()) {
      throw new Refusal("closed while waiting for " + Wait.reason(choice, CAPACITY), true);
    }
    long left = choice.maxWaitNanos() - wait.nanos();
    if (left <= 0) {
      Policy policy = requireNonNull(choice.impatient);
      throw new Refusal(
          "waited for the max-wait of "
              + requireNonNull(policy.limit).maxWait()
              + " in policy "
              + Printable.quoted(policy.name),
          false);
    }
    wait.park(left, () -> Wait.reason(choice, CAPACITY));
    return true;
  }
}
