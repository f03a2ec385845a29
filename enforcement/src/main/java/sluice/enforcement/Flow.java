package sluice.enforcement;

import static java.util.concurrent.TimeUnit.MICROSECONDS;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.meter.Tab;
import sluice.enforcement.schedule.Petitioner;
import sluice.enforcement.schedule.Route;
import sluice.enforcement.schedule.Turn;
import sluice.enforcement.window.Window;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Policy;
import sluice.policy.model.WindowSize;

/**
 * One consumer's messages from one place, in order: the gate that an adapter asks before each.
 *
 * <p>The provider's own lock must keep calls to the gate apart. They never block, and with capacity
 * to spare and no window they take no lock and allocate nothing.
 */
public final class Flow {
  private static final long NO_ALARM = Long.MIN_VALUE;

  private final Enforcer enforcer;
  private final Source source;
  private final Window window;
  private final BooleanSupplier keepsUnusedTurn;
  private final Routers routers;
  private final Petitioner petitioner;

  /** When the window is looked at again. An alarm is replaced only if it is far too late. */
  private final AtomicLong alarmNanos = new AtomicLong(NO_ALARM);

  private volatile @Nullable Fitting fitting;
  private final LongSupplier supply;
  private final Hold.Source lookout = this::look;
  private @Nullable Runnable afterWork;
  private volatile boolean waitsForRoom;
  private volatile boolean acknowledgesLate;

  // For reports: what it was last asked about, and when the message that it last refused arrived.
  private volatile @Nullable Router latestRouter;
  private volatile @Nullable Choice latestChoice;
  private volatile long refusedSinceNanos;

  /**
   * Whether its message waits for a shaper or a sweep. Set before asking, since the wake may come
   * at once.
   */
  private volatile boolean waitsForWork;

  /** Whether the latest try ended so. The turn is then kept for the next. */
  private volatile boolean metWork;

  Flow(
      Enforcer enforcer,
      Client client,
      Operation operation,
      Source source,
      Window window,
      BooleanSupplier keepsUnusedTurn,
      LongSupplier supply) {
    this.supply = supply;
    this.enforcer = enforcer;
    this.source = source;
    this.window = window;
    this.keepsUnusedTurn = keepsUnusedTurn;
    this.routers = new Routers(client, Checkpoint.DISPATCH, operation, supply);
    this.petitioner = new Petitioner(enforcer.scheduler, this::wake);
  }

  /**
   * Whether the message may go now; if so it is charged. If not, the provider keeps it and offers
   * this flow nothing behind it. The source will be woken, except that after an acknowledgement the
   * provider must try again by itself.
   */
  public boolean admit(Address address, Delivery message) {
    return admit(address, message, true);
  }

  /**
   * As {@link #admit}, where the provider would discard messages if this one waited for a turn or a
   * window. It is charged, and waits only for a shaper or a sweep.
   */
  public boolean admitUnpaced(Address address, Delivery message) {
    return admit(address, message, false);
  }

  private boolean admit(Address address, Delivery message, boolean paced) {
    Regime regime = enforcer.regime();
    if (!regime.measures) {
      noteFull(false);
      return true;
    }
    Router router = router(regime, address);
    if (router.exempt) {
      noteFull(false);
      passControl(address, message);
      return true;
    }
    Choice choice = router.choose(message);
    if (latestChoice != choice) {
      latestChoice = choice;
    }
    if (lets(choice, message, paced)) {
      return true;
    }
    refusedSinceNanos = enforcer.nowNanos() - MICROSECONDS.toNanos(message.waitedMicros());
    return false;
  }

  private boolean lets(Choice choice, Delivery message, boolean paced) {
    Router router = choice.router;
    Regime regime = router.regime;
    Address address = router.address;
    Waitlist line = regime.watchesLines ? message.waitlist() : null;
    if (line != null && regime.snapshot.measuresDemand) {
      fitting().asks(line, router, choice, message);
    }
    WindowSize size = window.sizeFor(choice.window);
    int inFlight =
        size.isOff() || acknowledgesLate || !paced
            ? Delivery.NO_WINDOW
            : message.inFlight(size.isAuto());
    boolean counted = inFlight != Delivery.NO_WINDOW && !window.isWideOpen(size, inFlight);
    boolean full =
        counted
            && !hasRoom(
                size, choice.importance, inFlight, regime.snapshot.drops && message.isClogged());
    noteFull(full);
    if (full) {
      return false;
    }
    Policy shapes = choice.verdict.shapeFrom;
    long bytes =
        line == null && shapes == null ? 0 : prepare(line, shapes, address, choice, message);
    if (bytes == Delivery.BEING_SHAPED) {
      return false;
    }
    bytes = bytes > 0 ? bytes : message.wireBytes();
    if (!paced) {
      choice.route.charge(message.chargedAtOnce(bytes), enforcer.nowNanos());
    } else if (!choice.route.isFree()
        && !takeTurn(choice.route, message.chargedAtOnce(bytes), message)) {
      return false;
    }
    if (line != null && regime.snapshot.measuresDemand) {
      fitting().sent(message, bytes);
    }
    if (counted) {
      window.sent(inFlight, enforcer.nowNanos());
    }
    if (router.bottlenecks.length > 0) {
      time(router, message.chargedAtOnce(bytes), message);
    }
    choice.passed(message, bytes, waitedNanos(message));
    return true;
  }

  /**
   * As {@link #admit}, for a further piece of a message that was admitted: it counts only as bytes.
   */
  public boolean admitPart(Address address, Delivery part) {
    Regime regime = enforcer.regime();
    if (!regime.gatesConsumers) {
      return true;
    }
    Router router = router(regime, address);
    Route route = router.choose(part).routeForBytes();
    if (!route.isFree() && !takeTurn(route, part.wireBytes(), part)) {
      return false;
    }
    if (router.bottlenecks.length > 0) {
      window
          .trips()
          .sentPart(
              router.bottlenecks[0],
              part.wireBytes(),
              router.carry(part.wireBytes()),
              enforcer.nowNanos());
    }
    return true;
  }

  /** For a consumer whose acknowledgements do not follow its work: it gets no window. */
  public void ignoreAcknowledgements() {
    acknowledgesLate = true;
  }

  /** Matches the policies for an address ahead of its first message. */
  public void prepare(Address address) {
    router(enforcer.regime(), address);
  }

  /** Charges the provider's own traffic to the pipes that it uses, but to no policy's limit. */
  public void passControl(Address address, Delivery message) {
    Regime regime = enforcer.regime();
    if (regime.gatesConsumers) {
      Router router = routers.of(regime, address);
      long bytes = message.chargedAtOnce(message.wireBytes());
      router.pipesOnly().charge(bytes, enforcer.nowNanos());
      router.carry(bytes);
    }
  }

  /** Charges a message that cannot wait. */
  public void pass(Address address, Delivery message) {
    Regime regime = enforcer.regime();
    if (regime.measures) {
      Choice choice = routers.of(regime, address).choose(message);
      choice.route.charge(message.chargedAtOnce(message.wireBytes()), enforcer.nowNanos());
      choice.router.carry(message.chargedAtOnce(message.wireBytes()));
      choice.passed(message, message.wireBytes(), waitedNanos(message));
    }
  }

  /** Whether a message of this flow waits for a turn, a shaper or a sweep. Any thread may ask. */
  public boolean isWaiting() {
    return waitsForWork || petitioner.isWaiting();
  }

  /**
   * Whether the latest refusal was for a full window, which is the consumer's doing. Any thread may
   * ask.
   */
  public boolean waitsForRoom() {
    return waitsForRoom;
  }

  /** A policy that matches the latest address, and whose limit does not apply between brokers. */
  public @Nullable Policy waivedLimit() {
    Router router = latestRouter;
    return router == null ? null : router.waivedLimit;
  }

  /** Gives up its place in line, once the consumer is gone. */
  public void close() {
    petitioner.withdraw();
    Fitting made = fitting;
    if (made != null) {
      made.close();
    }
    enforcer.unlist(lookout);
  }

  private @Nullable Hold look() {
    Router router = latestRouter;
    Choice choice = latestChoice;
    String reason =
        choice == null
            ? null
            : waitsForWork
                ? "a shaper, or a sweep of overdue messages"
                : petitioner.isWaiting()
                    ? choice.obstacle(petitioner)
                    : waitsForRoom ? "the consumer's acknowledgement: its window is full" : null;
    long ready = supply.getAsLong();
    if (router == null || (ready <= 0 && !isWaiting())) {
      return null;
    }
    return reason == null
        ? new Hold(
            router,
            choice,
            ready,
            supply,
            0,
            "the consumer itself, which is slow, stopped or selects others; Sluice holds nothing")
        : new Hold(
            router,
            choice,
            Math.max(1, ready),
            supply,
            enforcer.nowNanos() - refusedSinceNanos,
            reason,
            choice != null && petitioner.isWaiting() && choice.waitsForPipe(petitioner));
  }

  /**
   * The size of the message as it will be shaped, or 0 if it will not be; or {@link
   * Delivery#BEING_SHAPED} if it must wait.
   */
  private long prepare(
      @Nullable Waitlist line,
      @Nullable Policy shapes,
      Address address,
      Choice choice,
      Delivery message) {
    waitsForWork = true;
    long bytes = 0;
    try {
      bytes =
          line != null && line.holdsBack(address, message, afterWork())
              ? Delivery.BEING_SHAPED
              : shapes == null ? 0 : fitting().shapedBytes(shapes, choice, message);
      return bytes;
    } finally {
      if (bytes != Delivery.BEING_SHAPED) {
        waitsForWork = false;
      }
      metWork = bytes == Delivery.BEING_SHAPED;
    }
  }

  /** An acknowledgement tells of the innermost pipe whose rate is to be found. */
  private void time(Router router, long bytes, Delivery message) {
    long end = router.carry(bytes);
    long now = enforcer.nowNanos();
    if (!acknowledgesLate && !window.trips().skips(router.bottlenecks[0], now)) {
      int unacknowledged = message.unacknowledged();
      if (unacknowledged != Delivery.NO_WINDOW) {
        window.trips().sent(router.bottlenecks[0], bytes, end, unacknowledged, now);
      }
    }
  }

  /** A browsed message goes on waiting. */
  private long waitedNanos(Delivery message) {
    return routers.operation == Operation.QUERY
        ? Tab.UNTIMED
        : MICROSECONDS.toNanos(message.waitedMicros());
  }

  /** Made on first use, like the next, since most flows are neither shaped nor swept. */
  private Fitting fitting() {
    Fitting made = fitting;
    if (made == null) {
      made = new Fitting(enforcer, () -> isWaiting() || waitsForRoom(), afterWork());
      fitting = made;
    }
    return made;
  }

  private Runnable afterWork() {
    if (afterWork == null) {
      afterWork = this::workDone;
    }
    return afterWork;
  }

  private void workDone() {
    waitsForWork = false;
    source.wake();
  }

  private void noteFull(boolean full) {
    if (waitsForRoom != full) {
      waitsForRoom = full;
    }
  }

  private boolean hasRoom(WindowSize size, int importance, int inFlight, boolean clogged) {
    long now = enforcer.nowNanos();
    long waitNanos = window.nanosUntilRoom(size, importance, inFlight, clogged, now);
    long due = now + waitNanos;
    long set = alarmNanos.get();
    if (waitNanos > 0 && (set == NO_ALARM || set - due > waitNanos)) {
      alarmNanos.set(due);
      enforcer.alarms.set(
          due,
          () -> {
            if (alarmNanos.compareAndSet(due, NO_ALARM)) {
              source.wake();
            }
          });
    }
    return waitNanos == 0;
  }

  private boolean takeTurn(Route route, long bytes, Delivery message) {
    return petitioner.take(route, bytes, message, Delivery::backlog, enforcer.clock);
  }

  private void wake(Turn due) {
    source.wake(
        () -> {
          if (keepsUnusedTurn.getAsBoolean() || metWork) {
            due.endOrKeepOne();
          } else {
            due.end();
          }
        });
  }

  private Router router(Regime regime, Address address) {
    Router router = routers.of(regime, address);
    if (latestRouter != router) {
      if (latestRouter == null) {
        enforcer.list(lookout);
      }
      latestRouter = router;
    }
    window.meet(regime.snapshot, router.spread(), router.mayDrop());
    return router;
  }
}
