package sluice.controller.fleet;

import static java.util.Objects.requireNonNull;

import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.controller.budget.Budgets;
import sluice.controller.budget.Keeper;
import sluice.controller.budget.Lease;
import sluice.controller.control.Doorman;
import sluice.controller.control.Fact;
import sluice.controller.control.Note;
import sluice.controller.control.Post;
import sluice.controller.loop.Adjustment;
import sluice.controller.plan.Node;
import sluice.controller.sensor.Sensor;
import sluice.controller.site.Site;
import sluice.enforcement.Enforcer;
import sluice.policy.model.Fleet;
import sluice.policy.model.Snapshot;

/**
 * One agent in a fleet: notes in, notes and decisions out. It has no thread and no socket of its
 * own. One thread makes all calls but {@link #receive} and {@link #redirect}.
 */
public final class Member {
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
  private final Consumer<Adjustment> tell;
  private final Post post;
  private final Budgets budgets;
  private final Doorman doorman = new Doorman();
  private final BlockingQueue<Arrival> inbox = new ArrayBlockingQueue<>(INBOX);
  private final AtomicLong inboxCharacters = new AtomicLong();
  private final Map<Flaw, Long> flaws = new HashMap<>();
  private volatile @Nullable Station station;
  private long dueNanos;
  private long periods;

  /**
   * Starts with nothing known of the others.
   *
   * @param wire carries a note to other agents, without blocking
   * @param threads run the plans
   */
  public Member(
      String node,
      Enforcer enforcer,
      Sensor cpu,
      Consumer<Note> wire,
      Executor threads,
      Consumer<Adjustment> tell) {
    this.node = node;
    this.enforcer = enforcer;
    this.cpu = cpu;
    this.threads = threads;
    this.tell = tell;
    post =
        new Post(
            node,
            enforcer.clock,
            note -> {
              if (note.to.equals(node)) {
                receive(note.toString());
              } else {
                wire.accept(note);
              }
            });
    budgets = new Budgets(enforcer, post, tell);
    dueNanos = enforcer.clock.getAsLong();
  }

  /** Takes a control message for the next step. Past a backlog of them, it is dropped. */
  public void receive(String text) {
    String kept = text.length() > Note.LONGEST ? "" : text;
    if (inboxCharacters.addAndGet(kept.length()) > INBOX_CHARACTERS
        || !inbox.offer(new Arrival(kept, enforcer.clock.getAsLong()))) {
      inboxCharacters.addAndGet(-kept.length());
    }
  }

  /**
   * Returns the nanoseconds until more is due.
   *
   * @param site this agent's broker, if it is one of the fleet's and runs
   */
  public long step(Snapshot file, Fleet fleet, @Nullable Site site) {
    Station here = stationAt(site);
    for (int left = inbox.size(); left > 0; left--) {
      Arrival arrival = inbox.remove();
      inboxCharacters.addAndGet(-arrival.text.length());
      hear(arrival, fleet, here);
    }
    long now = enforcer.clock.getAsLong();
    dueNanos = dueNanos - now > fleet.periodNanos ? now : dueNanos;
    if (now - dueNanos >= 0) {
      dueNanos =
          now - dueNanos < fleet.periodNanos / 2
              ? dueNanos + fleet.periodNanos
              : now + fleet.periodNanos;
      periods++;
      doorman.retain(fleet::has);
      enforcer.ledger.settle();
      budgets.renew(fleet);
      if (here != null) {
        here.step(file, fleet, now);
      }
    }
    long untilAnswer = budgets.answer(fleet, now);
    return inbox.isEmpty() ? Math.min(untilAnswer, dueNanos - enforcer.clock.getAsLong()) : 0;
  }

  /** See {@link Site#refused}. True if the subscriber is being sent to a broker with room. */
  public boolean redirect(Object connection, Object subscription) {
    Station here = station;
    Snapshot file = enforcer.snapshot();
    return here != null
        && file.fleet != null
        && here.redirect(connection, subscription, file, file.fleet);
  }

  /** Stops probing, and falls back to the safe shares. */
  public void leave(Fleet fleet) {
    budgets.letGo(fleet);
    stationAt(null);
  }

  /** How many have ended. */
  public long periods() {
    return periods;
  }

  public @Nullable Station station() {
    return station;
  }

  public Map<String, Lease> leases() {
    return budgets.leases();
  }

  public long count(Flaw flaw) {
    return flaws.getOrDefault(flaw, 0L);
  }

  private @Nullable Station stationAt(@Nullable Site site) {
    Station known = station;
    if (known != null && (site == null || !known.isAt(site))) {
      station = null;
      known.close();
    }
    if (station == null && site != null) {
      station = new Station(site, enforcer, post, cpu, threads, tell);
    }
    return station;
  }

  private void hear(Arrival arrival, Fleet fleet, @Nullable Station here) {
    Flaw flaw;
    try {
      flaw = heed(Note.parse(arrival.text), arrival.nanos, fleet, here);
    } catch (IllegalArgumentException malformed) {
      flaw = Flaw.MALFORMED;
    }
    if (flaw != null) {
      flaws.merge(flaw, 1L, Long::sum);
    }
  }

  private @Nullable Flaw heed(Note note, long arrivedNanos, Fleet fleet, @Nullable Station here) {
    String kind = note.subject().kind;
    boolean beacon = kind.equals(Node.BEACON);
    if (!beacon && !kind.equals(Lease.DEMAND) && !kind.equals(Keeper.GRANT)) {
      return null; // Of a later version.
    }
    if (!note.fleet.equals(fleet.name)
        || !(beacon ? fleet.brokers.containsKey(note.from) : budgets.isEntitled(note, fleet))) {
      return Flaw.FOREIGN;
    }
    if (beacon && (here == null || note.from.equals(node))) {
      return null;
    }
    check(note);
    Doorman.Verdict verdict = doorman.judge(note, arrivedNanos, fleet.periodNanos);
    if (verdict != Doorman.Verdict.FRESH) {
      return verdict == Doorman.Verdict.STALE ? Flaw.STALE : null;
    }
    if (beacon) {
      requireNonNull(here).hear(note, arrivedNanos);
      return null;
    }
    return budgets.hear(note, fleet, arrivedNanos) ? null : Flaw.STALE;
  }

  /** Before the doorman, who would otherwise count a malformed note as its sender's latest. */
  private static void check(Note note) {
    Fact subject = note.subject();
    if (subject.kind.equals(Node.BEACON)) {
      Node.of(note);
    } else if (subject.kind.equals(Lease.DEMAND)) {
      subject.numberOr(0, "wants");
      subject.number("has");
      subject.is("leased");
    } else {
      subject.number("rate");
      subject.number("at");
      subject.text("run");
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
