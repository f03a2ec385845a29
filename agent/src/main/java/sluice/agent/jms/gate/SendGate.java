package sluice.agent.jms.gate;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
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
    boolean behind = Outbox.anyIsOpen() && !parcelsAhead(message, first, true).isEmpty();
    if (!behind && caller.turnstile.pass(first, cost(first, message))) {
      count(first, message, 0);
      return first;
    }
    try (Wait wait = waitFor(caller, message)) {
      if (behind) {
        awaitAll(parcelsAhead(message, first, true), wait, message, first);
      }
      while (true) {
        Choice choice = choose(caller, message);
        boolean passed = caller.turnstile.pass(choice, cost(choice, message));
        if (!passed && !park(wait, message, choice)) {
          caller.turnstile.passAnyway(choice, cost(choice, message));
          passed = true;
        }
        if (passed) {
          count(choice, message, wait.nanos());
          return choice;
        }
      }
    } finally {
      caller.turnstile.giveUp();
    }
  }

  /**
   * Puts the parcel in its connection's outbox. Waits for room if need be, and for an awaited
   * parcel until it is done.
   *
   * @param courier opens what sends a new outbox's parcels; gives null if it cannot
   * @return false if the caller must send the message itself
   */
  public static boolean handOff(
      Caller caller, Choice choice, Parcel parcel, Supplier<Outbox.@Nullable Courier> courier)
      throws Refusal {
    Passenger message = parcel.message;
    if (!message.endpoint().party.handsOffTo(message.address())) {
      return false;
    }
    Map<Parcel, Outbox> ahead = parcelsAhead(message, choice, false);
    if (!ahead.isEmpty()) {
      try (Wait wait = waitFor(caller, message)) {
        awaitAll(ahead, wait, message, choice);
      }
    }
    int slot = Parcel.slotOf(message, choice);
    for (Outbox outbox; (outbox = Outbox.of(message.endpoint().party, slot, courier)) != null; ) {
      ActiveObject.Answer answer = outbox.offer(parcel, choice.async());
      if (answer == ActiveObject.Answer.FULL
          || (answer == ActiveObject.Answer.TAKEN && parcel.awaited)) {
        answer = awaitOutbox(caller, choice, parcel, outbox, answer);
      }
      if (answer == ActiveObject.Answer.TAKEN) {
        return true;
      }
    }
    return false;
  }

  /**
   * The parcels of its session and destination that the message must not pass. After a change of
   * policy those may be in any outbox, unless a policy now puts it above them.
   */
  private static Map<Parcel, Outbox> parcelsAhead(
      Passenger message, Choice choice, boolean inOwnOutboxToo) {
    Map<Parcel, Outbox> ahead = new HashMap<>();
    for (int slot = 0; slot < Party.OUTBOXES; slot++) {
      Outbox outbox = message.endpoint().party.outboxes.get(slot);
      Parcel last = outbox == null ? null : outbox.lastFor(message);
      if (outbox == null || last == null) {
        continue;
      }
      boolean ranksAbove = choice.verdict.importanceFrom != null && choice.importance > slot;
      if (slot == Parcel.slotOf(message, choice)
          ? inOwnOutboxToo
          : (last.snapshot != choice.snapshot() && !ranksAbove)) {
        ahead.put(last, outbox);
      }
    }
    return ahead;
  }

  private static void awaitAll(
      Map<Parcel, Outbox> parcels, Wait wait, Passenger message, Choice choice) throws Refusal {
    for (Map.Entry<Parcel, Outbox> each : parcels.entrySet()) {
      each.getValue().await(() -> each.getKey().done, () -> park(wait, message, choice));
    }
  }

  private static ActiveObject.Answer awaitOutbox(
      Caller caller, Choice choice, Parcel parcel, Outbox outbox, ActiveObject.Answer first)
      throws Refusal {
    AtomicReference<ActiveObject.Answer> answer = new AtomicReference<>(first);
    try (Wait wait = waitFor(caller, parcel.message)) {
      if (first == ActiveObject.Answer.FULL) {
        outbox.await(
            () -> {
              answer.set(outbox.offer(parcel, choice.async()));
              return answer.get() != ActiveObject.Answer.FULL;
            },
            () -> park(wait, parcel.message, choice));
      }
      if (answer.get() == ActiveObject.Answer.TAKEN && parcel.awaited) {
        outbox.await(
            () -> parcel.done,
            () -> {
              try {
                return park(wait, parcel.message, choice);
              } catch (Refusal refusal) {
                if (parcel.withdraw()) {
                  throw refusal;
                }
                wait.park(Long.MAX_VALUE, () -> "the provider");
                return true;
              }
            });
      }
    }
    return requireNonNull(answer.get());
  }

  /**
   * On an outbox's thread: waits for the turn of a message that was handed off, which can no longer
   * fail. Null if it is dropped.
   */
  static @Nullable Choice passOrHurry(Caller caller, Parcel parcel, BooleanSupplier hurried) {
    Passenger message = parcel.message;
    try (Wait wait = new Wait(Endpoint.UNKNOWN, Endpoint.UNKNOWN)) {
      while (true) {
        Choice choice = choose(caller, message);
        long fresh =
            parcel.awaited
                ? Long.MAX_VALUE
                : choice.maxDelayNanos(parcel.sinceNanos) - (System.nanoTime() - parcel.sinceNanos);
        if (fresh <= 0) {
          Overdue.count(requireNonNull(choice.verdict.drops.maxDelayFrom), message);
          return null;
        }
        if (caller.turnstile.pass(choice, cost(choice, message))) {
          return choice;
        }
        if (hurried.getAsBoolean()) {
          caller.turnstile.passAnyway(choice, cost(choice, message));
          return choice;
        }
        wait.park(fresh, () -> Wait.reason(choice, CAPACITY));
      }
    } finally {
      caller.turnstile.giveUp();
    }
  }

  /** A message is measured only where its size counts, since that is not free. */
  static Choice count(Choice choice, Passenger message, long waitedNanos) {
    return choice.passed(message, choice.countsBytes() ? message.bytes() : 0, waitedNanos);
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
    long fresh = choice.maxDelayNanos(wait.sinceNanos) - wait.nanos();
    if (fresh <= 0) {
      Policy policy = requireNonNull(choice.verdict.drops.maxDelayFrom);
      throw new Refusal(
          "waited for the max-delay in policy " + Printable.quoted(policy.name), policy, true);
    }
    long left = choice.maxWaitNanos() - wait.nanos();
    if (left <= 0) {
      Policy policy = requireNonNull(choice.impatient);
      throw new Refusal(
          "waited for the max-wait of "
              + requireNonNull(policy.limit).maxWait()
              + " in policy "
              + Printable.quoted(policy.name),
          policy,
          false);
    }
    wait.park(Math.min(left, fresh), () -> Wait.reason(choice, CAPACITY));
    return true;
  }
}
