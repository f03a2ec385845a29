package sluice.agent.jms.gate;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.thread.ActiveObject;
import sluice.policy.model.Policy;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Operation;

/** Blocks an application's sending thread until the policy lets its message go. */
public final class SendGate {
  private static final String CAPACITY = "capacity.send";

  private SendGate() {}

  /**
   * Classifies the message, as the first step of a send. {@link HandlerGate#resume} must follow it.
   */
  public static TrafficClass begin(ThreadState caller, GatedMessage message) {
    CurrentMessage currentMessage = caller.currentMessage();
    if (currentMessage != null) {
      Address replyTo = message.replyTo();
      currentMessage.askedForReply |= replyTo != null;
      if (currentMessage.call != null) {
        currentMessage.call.sending(message.address(), replyTo);
      }
    }
    return classify(caller, message);
  }

  /**
   * Waits until the limits admit the message, and until its session's background sends to the same
   * destination are done. Returns the traffic class that applies then.
   */
  public static TrafficClass pass(ThreadState caller, GatedMessage message, TrafficClass first)
      throws SendRefusal {
    boolean behind = Outbox.anyIsOpen() && !entriesAhead(message, first, true).isEmpty();
    if (!behind && caller.gate.pass(first, cost(first, message))) {
      count(first, message, 0);
      return first;
    }
    try (ThreadWait wait = waitFor(caller, message)) {
      if (behind) {
        awaitAll(entriesAhead(message, first, true), wait, message, first);
      }
      while (true) {
        TrafficClass trafficClass = classify(caller, message);
        boolean passed = caller.gate.pass(trafficClass, cost(trafficClass, message));
        if (!passed && !park(wait, message, trafficClass)) {
          caller.gate.passAnyway(trafficClass, cost(trafficClass, message));
          passed = true;
        }
        if (passed) {
          count(trafficClass, message, wait.nanos());
          return trafficClass;
        }
      }
    } finally {
      caller.gate.giveUp();
    }
  }

  /**
   * Puts the entry in its connection's outbox. Waits for room if need be, and for an awaited entry
   * until it is done.
   *
   * @param opener opens the sender for a new outbox; gives null if it cannot
   * @return false if the caller must send the message itself
   */
  public static boolean handOff(
      ThreadState caller,
      TrafficClass trafficClass,
      OutboxEntry entry,
      Supplier<Outbox.@Nullable Sender> opener)
      throws SendRefusal {
    GatedMessage message = entry.message;
    if (!message.endpoint().connectionState.handsOffTo(message.address())) {
      return false;
    }
    Map<OutboxEntry, Outbox> ahead = entriesAhead(message, trafficClass, false);
    if (!ahead.isEmpty()) {
      try (ThreadWait wait = waitFor(caller, message)) {
        awaitAll(ahead, wait, message, trafficClass);
      }
    }
    int slot = OutboxEntry.slotOf(message, trafficClass);
    for (Outbox outbox;
        (outbox = Outbox.of(message.endpoint().connectionState, slot, opener)) != null; ) {
      ActiveObject.Answer answer = outbox.offer(entry, trafficClass.async());
      if (answer == ActiveObject.Answer.FULL
          || (answer == ActiveObject.Answer.TAKEN && entry.awaited)) {
        answer = awaitOutbox(caller, trafficClass, entry, outbox, answer);
      }
      if (answer == ActiveObject.Answer.TAKEN) {
        return true;
      }
    }
    return false;
  }

  /**
   * The outbox entries of its session and destination that the message must not overtake. After a
   * change of policy those may be in any outbox, unless a policy now puts it above them.
   */
  private static Map<OutboxEntry, Outbox> entriesAhead(
      GatedMessage message, TrafficClass trafficClass, boolean inOwnOutboxToo) {
    Map<OutboxEntry, Outbox> ahead = new HashMap<>();
    for (int slot = 0; slot < ConnectionState.OUTBOXES; slot++) {
      Outbox outbox = message.endpoint().connectionState.outboxes.get(slot);
      OutboxEntry last = outbox == null ? null : outbox.lastFor(message);
      if (outbox == null || last == null) {
        continue;
      }
      boolean ranksAbove =
          trafficClass.settings.importanceFrom != null && trafficClass.importance > slot;
      if (slot == OutboxEntry.slotOf(message, trafficClass)
          ? inOwnOutboxToo
          : (last.snapshot != trafficClass.snapshot() && !ranksAbove)) {
        ahead.put(last, outbox);
      }
    }
    return ahead;
  }

  private static void awaitAll(
      Map<OutboxEntry, Outbox> entries,
      ThreadWait wait,
      GatedMessage message,
      TrafficClass trafficClass)
      throws SendRefusal {
    for (Map.Entry<OutboxEntry, Outbox> each : entries.entrySet()) {
      each.getValue().await(() -> each.getKey().done, () -> park(wait, message, trafficClass));
    }
  }

  private static ActiveObject.Answer awaitOutbox(
      ThreadState caller,
      TrafficClass trafficClass,
      OutboxEntry entry,
      Outbox outbox,
      ActiveObject.Answer first)
      throws SendRefusal {
    AtomicReference<ActiveObject.Answer> answer = new AtomicReference<>(first);
    try (ThreadWait wait = waitFor(caller, entry.message)) {
      if (first == ActiveObject.Answer.FULL) {
        outbox.await(
            () -> {
              answer.set(outbox.offer(entry, trafficClass.async()));
              return answer.get() != ActiveObject.Answer.FULL;
            },
            () -> park(wait, entry.message, trafficClass));
      }
      if (answer.get() == ActiveObject.Answer.TAKEN && entry.awaited) {
        outbox.await(
            () -> entry.done,
            () -> {
              try {
                return park(wait, entry.message, trafficClass);
              } catch (SendRefusal refusal) {
                if (entry.withdraw()) {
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
   * On an outbox's thread: waits until the limits admit a background send, which can no longer
   * fail. Null if it is dropped.
   */
  static @Nullable TrafficClass passOrHurry(
      ThreadState caller, OutboxEntry entry, BooleanSupplier hurried) {
    GatedMessage message = entry.message;
    try (ThreadWait wait = new ThreadWait(EndpointState.UNKNOWN, EndpointState.UNKNOWN)) {
      while (true) {
        TrafficClass trafficClass = classify(caller, message);
        long fresh =
            entry.awaited
                ? Long.MAX_VALUE
                : trafficClass.maxDelayNanos(entry.sinceNanos)
                    - (System.nanoTime() - entry.sinceNanos);
        if (fresh <= 0) {
          OverdueMessages.count(requireNonNull(trafficClass.settings.drops.maxDelayFrom), message);
          return null;
        }
        if (caller.gate.pass(trafficClass, cost(trafficClass, message))) {
          return trafficClass;
        }
        if (hurried.getAsBoolean()) {
          caller.gate.passAnyway(trafficClass, cost(trafficClass, message));
          return trafficClass;
        }
        wait.park(fresh, () -> ThreadWait.reason(trafficClass, CAPACITY));
      }
    } finally {
      caller.gate.giveUp();
    }
  }

  /** A message is measured only where its size counts, since that is not free. */
  static TrafficClass count(TrafficClass trafficClass, GatedMessage message, long waitedNanos) {
    return trafficClass.passed(
        message, trafficClass.countsBytes() ? message.bytes() : 0, waitedNanos);
  }

  static long cost(TrafficClass trafficClass, GatedMessage message) {
    return trafficClass.countsBytes() ? message.bytes() : 1;
  }

  private static TrafficClass classify(ThreadState caller, GatedMessage message) {
    return caller.gate.classify(
        Operation.PUBLISH, message.endpoint().connectionState.client, message.address(), message);
  }

  private static ThreadWait waitFor(ThreadState caller, GatedMessage message) {
    CurrentMessage currentMessage = caller.currentMessage();
    return new ThreadWait(
        message.endpoint(),
        currentMessage == null || currentMessage.isPolled()
            ? EndpointState.UNKNOWN
            : currentMessage.consumer);
  }

  /**
   * Parks the thread once, or throws if the send must fail. False if the send must go at once: JMS
   * keeps a closing connection usable for a listener that it waits for.
   */
  private static boolean park(ThreadWait wait, GatedMessage message, TrafficClass trafficClass)
      throws SendRefusal {
    if (wait.consumerCloses()) {
      return false;
    }
    if (wait.isInterrupted()) {
      throw new SendRefusal(
          "interrupted while waiting for " + ThreadWait.reason(trafficClass, CAPACITY), false);
    }
    if (wait.producerCloses() || message.isEndpointClosed()) {
      throw new SendRefusal(
          "closed while waiting for " + ThreadWait.reason(trafficClass, CAPACITY), true);
    }
    long fresh = trafficClass.maxDelayNanos(wait.sinceNanos) - wait.nanos();
    if (fresh <= 0) {
      Policy policy = requireNonNull(trafficClass.settings.drops.maxDelayFrom);
      throw new SendRefusal(
          "waited for the max-delay in policy " + Printable.quoted(policy.name), policy, true);
    }
    long left = trafficClass.maxWaitNanos() - wait.nanos();
    if (left <= 0) {
      Policy policy = requireNonNull(trafficClass.maxWaitFrom);
      throw new SendRefusal(
          "waited for the max-wait of "
              + requireNonNull(policy.limit).maxWait()
              + " in policy "
              + Printable.quoted(policy.name),
          policy,
          false);
    }
    wait.park(Math.min(left, fresh), () -> ThreadWait.reason(trafficClass, CAPACITY));
    return true;
  }
}
