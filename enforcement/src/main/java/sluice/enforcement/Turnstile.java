package sluice.enforcement;

import static sluice.enforcement.schedule.Petitioner.FLOOD_BACKLOG;
import static sluice.enforcement.schedule.Petitioner.PROMPT_NANOS;

import java.lang.ref.WeakReference;
import java.util.EnumMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.permit.Call;
import sluice.enforcement.schedule.Petitioner;
import sluice.enforcement.schedule.Turn;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.MessageView;
import sluice.policy.match.Operation;

/**
 * The gates that one thread of an application passes, whichever producers and consumers it uses.
 * Nothing here blocks: a refusal is followed by a wake.
 */
public final class Turnstile {
  private static final int REMEMBERED_CLIENTS = 8;

  private final Enforcer enforcer;
  private final Runnable wake;
  private final Petitioner petitioner;

  /** The most recent clients' routers, for each operation. */
  private final Map<Operation, @Nullable Routers[]> routers = new EnumMap<>(Operation.class);

  private int clientsSeen;
  private boolean waiting;
  private long freedNanos;

  // For reports: its latest wait. A call is held weakly, since it refers to the host's objects.
  private Hold.@Nullable Source lookout;
  private volatile @Nullable Choice refused;
  private volatile @Nullable WeakReference<Call> refusedCall;
  private volatile long refusedNanos;

  Turnstile(Enforcer enforcer, Runnable wake) {
    this.enforcer = enforcer;
    this.wake = wake;
    this.petitioner = new Petitioner(enforcer.scheduler, turn -> wake.run());
    this.freedNanos = enforcer.nowNanos() - 2 * PROMPT_NANOS;
  }

  /** Ask again after each wake, since the policy may have changed. */
  public Choice choose(Operation operation, Client client, Address address, MessageView message) {
    return routersOf(operation, client).of(enforcer.regime(), address).choose(message);
  }

  /** Whether the rates let the message go now; if so it is charged. */
  public boolean pass(Choice choice, long bytes) {
    if (choice.route.isFree()) {
      giveUp();
      return true;
    }
    boolean floods = !waiting && enforcer.nowNanos() - freedNanos < PROMPT_NANOS;
    if (!petitioner.take(
        choice.route,
        Math.max(1, bytes),
        floods,
        flood -> flood ? FLOOD_BACKLOG : 1,
        enforcer.clock)) {
      if (!waiting) {
        noteWait(choice, null);
      }
      waiting = true;
      return false;
    }
    Turn used = petitioner.turn();
    if (waiting || used != null) {
      freedNanos = enforcer.nowNanos();
    }
    if (waiting && used != null) {
      // Kept for a moment, so that the thread's next message follows on it and keeps its share.
      enforcer.alarms.set(freedNanos + PROMPT_NANOS, used::end);
    }
    waiting = false;
    return true;
  }

  /** Leaves the line after a refusal. */
  public void giveUp() {
    if (waiting) {
      waiting = false;
      petitioner.withdraw();
    }
  }

  /** Charges a message that cannot wait any longer. */
  public void passAnyway(Choice choice, long bytes) {
    giveUp();
    choice.route.charge(bytes, enforcer.nowNanos());
  }

  /** Takes back the charge for a message that did not come. */
  public void refund(Choice choice, long bytes) {
    choice.route.refund(Math.max(1, bytes));
  }

  /** Whether a choice that was kept is still the one that the policy would give. */
  public boolean isCurrent(Choice choice) {
    return choice.router.regime == enforcer.regime() && !choice.route.isStale();
  }

  public boolean hasRates(Choice choice) {
    return !choice.route.isFree();
  }

  /** Whether a listener call for the message needs a permit. */
  public boolean needsPermit(Choice choice) {
    return !choice.quotas.isEmpty()
        || (choice.route.snapshot.enforced && choice.route.snapshot.capacity.handlers > 0);
  }

  /** Asks for the permits of a listener call. */
  public Call call(Choice choice, Address address, Call.Holder holder) {
    Call call = enforcer.permits.ask(choice.route, choice.quotas, address, holder, wake);
    if (call.mustWait()) {
      noteWait(choice, new WeakReference<>(call));
    }
    return call;
  }

  private void noteWait(Choice choice, @Nullable WeakReference<Call> call) {
    refusedNanos = enforcer.nowNanos();
    refusedCall = call;
    refused = choice;
    if (lookout == null) {
      lookout = this::look;
      enforcer.list(lookout);
    }
  }

  private @Nullable Hold look() {
    Choice choice = refused;
    WeakReference<Call> asked = refusedCall;
    Call call = asked == null ? null : asked.get();
    if (choice == null || !(call != null ? call.mustWait() : petitioner.isWaiting())) {
      return null;
    }
    String permit =
        choice.quotas.isEmpty()
            ? "a permit of capacity.handlers"
            : "a permit of its limit.concurrent, or of capacity.handlers";
    return new Hold(
        choice.router,
        choice,
        1,
        this,
        enforcer.nowNanos() - refusedNanos,
        call != null ? permit : choice.obstacle(petitioner));
  }

  private Routers routersOf(Operation operation, Client client) {
    @Nullable Routers[] known =
        routers.computeIfAbsent(operation, key -> new Routers[REMEMBERED_CLIENTS]);
    for (Routers each : known) {
      if (each != null && each.client == client) {
        return each;
      }
    }
    Routers fresh =
        new Routers(
            client,
            operation.isDispatch() ? Checkpoint.HANDLING : Checkpoint.SEND,
            operation,
            null);
    known[Math.floorMod(clientsSeen++, REMEMBERED_CLIENTS)] = fresh;
    return fresh;
  }
}
