package sluice.controller.fleet;

import static java.util.Objects.requireNonNull;

import java.util.Collection;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.controller.broker.BrokerController;
import sluice.controller.budget.BudgetLease;
import sluice.controller.budget.BudgetParticipant;
import sluice.controller.budget.Demand;
import sluice.controller.budget.Grant;
import sluice.controller.control.AgentState;
import sluice.controller.control.ControlMessage;
import sluice.controller.control.ControlRecord;
import sluice.controller.control.ControlSender;
import sluice.controller.control.ReplayFilter;
import sluice.controller.loop.Adjustment;
import sluice.controller.plan.BrokerNode;
import sluice.controller.sensor.Sensor;
import sluice.enforcement.Enforcer;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.fleet.ManagedBroker;

/**
 * One agent's logic in a fleet: it handles incoming control messages, sends its own, and makes its
 * decisions. It has no thread and no socket of its own. One thread makes all calls but {@link
 * #receive} and {@link #redirect}.
 */
public final class FleetMember {
  /** Why a control message changed nothing. */
  public enum Flaw {
    MALFORMED,
    FOREIGN,
    STALE;

    public final String key = name().toLowerCase(Locale.ROOT);
  }

  private static final int INBOX = 4096;
  private static final long INBOX_CHARACTERS = 8_000_000;

  public final String node;
  private final Enforcer enforcer;
  private final Sensor cpu;
  private final Executor threads;
  private final Consumer<Adjustment> listener;
  private final ControlSender sender;
  private final BudgetParticipant budgets;
  private final ReplayFilter replayFilter = new ReplayFilter();
  private final BlockingQueue<Arrival> inbox = new ArrayBlockingQueue<>(INBOX);
  private final AtomicLong inboxCharacters = new AtomicLong();
  private final Map<Flaw, Long> flaws = new HashMap<>();
  private volatile @Nullable BrokerMember brokerMember;
  private AgentState own = new AgentState("", "", "");
  private long dueNanos;
  private long periods;

  /**
   * Starts with nothing known of the others.
   *
   * @param transport carries a control message to other agents, without blocking
   * @param threads run the plans
   */
  public FleetMember(
      String node,
      Enforcer enforcer,
      Sensor cpu,
      Consumer<ControlMessage> transport,
      Executor threads,
      Consumer<Adjustment> listener) {
    this.node = node;
    this.enforcer = enforcer;
    this.cpu = cpu;
    this.threads = threads;
    this.listener = listener;
    sender =
        new ControlSender(
            node,
            enforcer.clock,
            message -> {
              if (message.to.equals(node)) {
                receive(message.toString());
              } else {
                transport.accept(message);
              }
            });
    budgets = new BudgetParticipant(enforcer, sender, listener);
    dueNanos = enforcer.clock.getAsLong();
  }

  /** Queues a control message for the next step, or drops it if too many are waiting. */
  public void receive(String text) {
    String kept = text.length() > ControlMessage.LONGEST ? "" : text;
    if (inboxCharacters.addAndGet(kept.length()) > INBOX_CHARACTERS
        || !inbox.offer(new Arrival(kept, enforcer.clock.getAsLong()))) {
      inboxCharacters.addAndGet(-kept.length());
    }
  }

  /**
   * Handles the queued messages, and ends the period if that is due. Returns the nanoseconds until
   * more is due.
   *
   * @param broker this agent's broker, if it is one of the fleet's and runs
   */
  public long step(PolicySnapshot file, FleetSettings fleet, @Nullable BrokerController broker) {
    BrokerMember here = brokerMemberFor(broker);
    for (int left = inbox.size(); left > 0; left--) {
      Arrival arrival = inbox.remove();
      inboxCharacters.addAndGet(-arrival.text.length());
      onArrival(arrival, fleet, here);
    }
    long now = enforcer.clock.getAsLong();
    dueNanos = dueNanos - now > fleet.periodNanos ? now : dueNanos;
    if (now - dueNanos >= 0) {
      dueNanos =
          now - dueNanos < fleet.periodNanos / 2
              ? dueNanos + fleet.periodNanos
              : now + fleet.periodNanos;
      periods++;
      replayFilter.retain(fleet::has);
      enforcer.metrics.settle();
      budgets.renew(fleet);
      if (here != null) {
        here.step(file, fleet, own, now);
      }
    }
    long untilMore =
        Math.min(
            budgets.step(fleet, now),
            here == null ? Long.MAX_VALUE : here.backlogs.step(fleet, now));
    return inbox.isEmpty() ? Math.min(untilMore, dueNanos - enforcer.clock.getAsLong()) : 0;
  }

  /**
   * Tries to send a subscriber that a cap is refusing to a broker with room, and returns whether it
   * is being sent. The arguments are those of {@link ManagedBroker#refused}.
   */
  public boolean redirect(Object connection, Object subscription) {
    BrokerMember here = brokerMember;
    PolicySnapshot file = enforcer.snapshot();
    return here != null
        && file.fleet != null
        && here.redirect(connection, subscription, file, file.fleet);
  }

  /** Stops probing, and falls back to the safe shares. */
  public void leave() {
    budgets.endLeases();
    brokerMemberFor(null);
  }

  /** Sets what this agent tells the others about itself. */
  public void tell(AgentState state) {
    own = state;
  }

  /** How many periods have ended. */
  public long periods() {
    return periods;
  }

  public @Nullable BrokerMember brokerMember() {
    return brokerMember;
  }

  public Collection<BudgetLease> leases() {
    return budgets.leases();
  }

  public long count(Flaw flaw) {
    return flaws.getOrDefault(flaw, 0L);
  }

  private @Nullable BrokerMember brokerMemberFor(@Nullable BrokerController broker) {
    BrokerMember known = brokerMember;
    if (known != null && (broker == null || !known.isAt(broker))) {
      brokerMember = null;
      known.close();
    }
    if (brokerMember == null && broker != null) {
      brokerMember = new BrokerMember(broker, enforcer, sender, cpu, threads, listener);
    }
    return brokerMember;
  }

  private void onArrival(Arrival arrival, FleetSettings fleet, @Nullable BrokerMember here) {
    Flaw flaw;
    try {
      flaw = handle(ControlMessage.parse(arrival.text), arrival.nanos, fleet, here);
    } catch (IllegalArgumentException malformed) {
      flaw = Flaw.MALFORMED;
    }
    if (flaw != null) {
      flaws.merge(flaw, 1L, Long::sum);
    }
  }

  private @Nullable Flaw handle(
      ControlMessage message, long arrivedNanos, FleetSettings fleet, @Nullable BrokerMember here) {
    String kind = message.subject().kind;
    boolean isBrokerState = kind.equals(BrokerNode.STATE_KIND);
    boolean isForBudget = kind.equals(Demand.KIND) || kind.equals(Grant.KIND);
    if (!isBrokerState
        && !isForBudget
        && !kind.equals(BacklogExchange.QUESTION)
        && !kind.equals(BacklogExchange.ANSWER)) {
      return null; // Of another release.
    }
    if (!message.fleet.equals(fleet.name)
        || !(isForBudget
            ? budgets.isEntitled(message, fleet)
            : fleet.brokers.containsKey(message.from))) {
      return Flaw.FOREIGN;
    }
    if (!isForBudget && (here == null || message.from.equals(node))) {
      return null;
    }
    check(message);
    ReplayFilter.Result result = replayFilter.classify(message, arrivedNanos, fleet.periodNanos);
    if (result != ReplayFilter.Result.FRESH) {
      return result == ReplayFilter.Result.STALE ? Flaw.STALE : null;
    }
    if (isForBudget) {
      return budgets.onMessage(message, fleet, arrivedNanos) ? null : Flaw.STALE;
    }
    if (isBrokerState) {
      requireNonNull(here).onBrokerState(message, arrivedNanos);
    } else {
      requireNonNull(here).backlogs.onMessage(message, fleet);
    }
    return null;
  }

  /**
   * Validates a message. This comes before the replay filter, which would otherwise count a
   * malformed message as its sender's latest.
   */
  private static void check(ControlMessage message) {
    ControlRecord subject = message.subject();
    if (subject.kind.equals(BrokerNode.STATE_KIND)) {
      BrokerNode.of(message);
      AgentState.in(message);
    } else if (subject.kind.equals(Demand.KIND)) {
      Demand.of(message);
    } else if (subject.kind.equals(Grant.KIND)) {
      Grant.of(message);
    } else {
      BacklogExchange.check(message);
    }
  }

  private static final class Arrival {
    final String text;
    final long nanos;

    Arrival(String text, long nanos) {
      this.text = text;
      this.nanos = nanos;
    }
  }
}
