package sluice.enforcement.application;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.TrafficClass;
import sluice.enforcement.thread.ActiveObject;
import sluice.policy.model.Policy;
import sluice.spi.application.BackgroundSender;
import sluice.spi.application.GatedMessage;
import sluice.spi.application.SendGate;
import sluice.spi.application.SendRefusal;
import sluice.spi.application.SendSettings;
import sluice.spi.host.Printable;
import sluice.spi.message.Address;
import sluice.spi.message.Operation;

/**
 * Applies rate limits to one thread's sends, and keeps them in order with those in the background.
 */
final class PolicySendGate implements SendGate {
  private static final String CAPACITY = "capacity.send";

  private final CallerState caller;
  private final ApplicationGates gates;

  PolicySendGate(CallerState caller, ApplicationGates gates) {
    this.caller = caller;
    this.gates = gates;
  }

  @Override
  public boolean isNeeded() {
    return gates.gatesSends() || caller.holdsPermit();
  }

  @Override
  public TrafficClass begin(GatedMessage message) {
    CurrentMessage currentMessage = caller.currentMessage();
    if (currentMessage != null) {
      Address replyTo = message.replyTo();
      currentMessage.askedForReply |= replyTo != null;
      if (currentMessage.call != null) {
        currentMessage.call.sending(message.address(), replyTo);
      }
    }
    return classify(message);
  }

  @Override
  public TrafficClass pass(GatedMessage message, SendSettings settings) throws SendRefusal {
    TrafficClass first = (TrafficClass) settings;
    boolean behind = gates.outboxes.any() && !entriesAhead(message, first, true).isEmpty();
    if (!behind && caller.gate.pass(first, cost(first, message))) {
      count(first, message, 0);
      return first;
    }
    try (ThreadWait wait = waitFor(message)) {
      if (behind) {
        awaitAll(entriesAhead(message, first, true), wait, message, first);
      }
      while (true) {
        TrafficClass trafficClass = classify(message);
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

  @Override
  public boolean handOff(
      GatedMessage message,
      SendSettings settings,
      boolean awaited,
      Supplier<@Nullable BackgroundSender> opener)
      throws SendRefusal, ExecutionException {
    TrafficClass trafficClass = (TrafficClass) settings;
    OutboxEntry entry = new OutboxEntry(message, awaited, trafficClass.snapshot());
    if (!ConnectionState.of(message).handsOffTo(message.address())) {
      return false;
    }
    Map<OutboxEntry, Outbox> ahead = entriesAhead(message, trafficClass, false);
    if (!ahead.isEmpty()) {
      try (ThreadWait wait = waitFor(message)) {
        awaitAll(ahead, wait, message, trafficClass);
      }
    }
    int slot = OutboxEntry.slotOf(message, trafficClass);
    for (Outbox outbox;
        (outbox = Outbox.of(gates, ConnectionState.of(message), slot, opener)) != null; ) {
      ActiveObject.Answer answer = outbox.offer(entry, trafficClass.async());
      if (answer == ActiveObject.Answer.FULL
          || (answer == ActiveObject.Answer.TAKEN && entry.awaited)) {
        answer = awaitOutbox(trafficClass, entry, outbox, answer);
      }
      if (answer == ActiveObject.Answer.TAKEN) {
        if (awaited && entry.failure != null) {
          throw new ExecutionException(entry.failure);
        }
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
      Outbox outbox = ConnectionState.of(message).outboxes.get(slot);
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

  private void awaitAll(
      Map<OutboxEntry, Outbox> entries,
      ThreadWait wait,
      GatedMessage message,
      TrafficClass trafficClass)
      throws SendRefusal {
    for (Map.Entry<OutboxEntry, Outbox> each : entries.entrySet()) {
      each.getValue().await(() -> each.getKey().done, () -> park(wait, message, trafficClass));
    }
  }

  private ActiveObject.Answer awaitOutbox(
      TrafficClass trafficClass, OutboxEntry entry, Outbox outbox, ActiveObject.Answer first)
      throws SendRefusal {
    AtomicReference<ActiveObject.Answer> answer = new AtomicReference<>(first);
    try (ThreadWait wait = waitFor(entry.message)) {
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
  @Nullable TrafficClass passOrHurry(OutboxEntry entry, BooleanSupplier hurried) {
    GatedMessage message = entry.message;
    try (ThreadWait wait = new ThreadWait(gates, gates.unknown, gates.unknown)) {
      while (true) {
        TrafficClass trafficClass = classify(message);
        long fresh =
            entry.awaited
                ? Long.MAX_VALUE
                : trafficClass.maxDelayNanos(entry.sinceNanos)
                    - (System.nanoTime() - entry.sinceNanos);
        if (fresh <= 0) {
          gates.countOverdue(requireNonNull(trafficClass.settings.drops.maxDelayFrom), message);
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

  private TrafficClass classify(GatedMessage message) {
    return caller.gate.classify(
        Operation.PUBLISH, ConnectionState.of(message).client, message.address(), message);
  }

  private ThreadWait waitFor(GatedMessage message) {
    CurrentMessage currentMessage = caller.currentMessage();
    return new ThreadWait(
        gates,
        (EndpointState) message.endpoint(),
        currentMessage == null || currentMessage.isPolled()
            ? gates.unknown
            : currentMessage.consumer);
  }

  /**
   * Parks the thread once, or throws if the send must fail. False if the send must go at once: JMS
   * keeps a closing connection usable for a listener that it waits for.
   */
  private boolean park(ThreadWait wait, GatedMessage message, TrafficClass trafficClass)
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
      throw new SendTimeout(
          gates,
          "waited for the max-delay in policy " + Printable.quoted(policy.name),
          policy,
          true);
    }
    long left = trafficClass.maxWaitNanos() - wait.nanos();
    if (left <= 0) {
      Policy policy = requireNonNull(trafficClass.maxWaitFrom);
      throw new SendTimeout(
          gates,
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
