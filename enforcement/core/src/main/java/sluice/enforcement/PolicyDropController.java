package sluice.enforcement;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Executor;
import java.util.stream.LongStream;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.demand.QueueArrivalRate;
import sluice.enforcement.drop.AbsentImportances;
import sluice.enforcement.drop.ApplicableDropRules;
import sluice.enforcement.drop.ArrivalTimes;
import sluice.enforcement.drop.DropScanRunner;
import sluice.enforcement.drop.GatesAwaitingScan;
import sluice.enforcement.drop.LatestDeliveredValues;
import sluice.enforcement.drop.PolicyDropScan;
import sluice.enforcement.drop.PolicyHistory;
import sluice.policy.model.Policy;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.DropRules;
import sluice.policy.resolve.EffectiveSettings;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.drop.Drop;
import sluice.spi.drop.DropController;
import sluice.spi.drop.DropScan;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.host.MemoryUse;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;
import sluice.spi.message.Operation;

/**
 * Applies the drop rules to one queue or subscription: it tracks when messages arrived, and
 * schedules the scans that drop them.
 *
 * <p>Only a scan drops. A gate that meets an overdue or overtaken message refuses it, asks for a
 * scan, and is woken afterwards.
 *
 * <p>Its lock is taken after the provider's, and the provider is not called under it except to read
 * a message.
 */
public final class PolicyDropController implements DropController {
  private static final int REMEMBERED_ADDRESSES = 1024;
  private static final long ATTENDED_GAP_NANOS = MILLISECONDS.toNanos(20);
  private static final long UNATTENDED_GAP_NANOS = MILLISECONDS.toNanos(2);
  private static final long COUNT_PERIOD_NANOS = MILLISECONDS.toNanos(250);
  private static final long IN_FLIGHT_PERIOD_NANOS = SECONDS.toNanos(1);

  /**
   * The pause after a scan, as a multiple of its duration, so that scanning takes at most a tenth
   * of the time.
   */
  private static final int REST_PER_SCAN = 9;

  /**
   * How far past its deadline a gate still lets a message go. Without this, the next message would
   * be overdue each time that a scan ended.
   */
  private static final long SLACK_NANOS = MILLISECONDS.toNanos(10);

  /**
   * How long gates pass overdue messages after repeated scans dropped nothing, so that such
   * messages cannot block the queue.
   */
  private static final long LENIENCE_NANOS = MILLISECONDS.toNanos(100);

  private static final long EXPIRY_RETRY_NANOS = SECONDS.toNanos(1);

  /** Carries out the drop scans of one queue. It must not hold the controller strongly. */
  public interface Scanner extends Executor {
    /** At least the stamp of any message so far, and below that of most to come. Takes no lock. */
    long newestStamp();

    /**
     * Makes a {@link #dropScan} and carries out its drops. Runs on this executor, with no lock
     * held.
     */
    void scan(PolicyDropController controller) throws Exception;

    /** Whether the provider's expiry path has room for the message. Called during a scan. */
    default boolean canExpire(WaitingMessage message) {
      return true;
    }
  }

  final QueueArrivalRate arrivalRate = new QueueArrivalRate();
  private final Enforcer enforcer;
  private final Scanner scanner;
  private final DropScanRunner scans;
  private final ArrivalTimes arrivals = new ArrivalTimes();
  private final Map<Address, DropRuleResolver> resolvers = new HashMap<>();

  /** Until when each protected message may not be dropped, by stamp. */
  private final Map<Long, Long> reprieves = new HashMap<>();

  private final GatesAwaitingScan heldGates;
  private final PolicyHistory edits = new PolicyHistory(this::decide);
  private final LatestDeliveredValues latestDeliveredValues;
  private final AbsentImportances absent;
  private @Nullable Client client = Client.UNKNOWN;
  private @Nullable ActivePolicy activePolicy;
  private @Nullable DropRuleResolver last;
  private boolean mayDrop;

  /** One bit for each importance that the messages under a {@code max-backlog} rule can have. */
  private int importances;

  private boolean missedSome = true;
  private long unseenSinceNanos;
  private long lastArrivalNanos;

  /** How long after the latest arrival a scan was due for it. */
  private long lastArrivalDueNanos;

  private long scanNanos;
  private long gapNanos = UNATTENDED_GAP_NANOS;
  private long restsUntilNanos;
  private int fruitlessScans;
  private long lenientUntilNanos;
  private boolean wasInOrder;

  /** Whether the latest scan had to keep a message for want of room on the expiry path. */
  private boolean expiryIsFull;

  private long expiryPausedUntilNanos;

  /** The most messages that can be left from before this object was made. */
  private long mostFromBefore = Long.MAX_VALUE;

  public PolicyDropController(Enforcer enforcer, Scanner scanner) {
    this.enforcer = enforcer;
    this.scanner = scanner;
    this.scans = new DropScanRunner(enforcer.timers, scanner, this::runScan);
    this.heldGates = new GatesAwaitingScan(enforcer.timers, enforcer::nowNanos);
    this.restsUntilNanos = enforcer.nowNanos();
    this.lenientUntilNanos = restsUntilNanos;
    this.expiryPausedUntilNanos = restsUntilNanos;
    this.absent = new AbsentImportances(restsUntilNanos);
    this.lastArrivalNanos = restsUntilNanos - IN_FLIGHT_PERIOD_NANOS;
    this.latestDeliveredValues =
        new LatestDeliveredValues(enforcer.memory.lease(MemoryUse.REPLACE_KEYS));
    enforcer.gates.add(this);
  }

  @Override
  public synchronized void setOwner(@Nullable Client subscriber) {
    if (client != subscriber) {
      client = subscriber;
      activePolicy = null;
      requestScan();
    }
  }

  @Override
  public synchronized void noteAddress(Address address) {
    dropRuleResolver(address);
  }

  @Override
  public synchronized void arrived(Address address, MessageView message, long stamp, long bytes) {
    DropRuleResolver resolver = dropRuleResolver(address);
    if (!resolver.tracks) {
      missedSome = true;
      return;
    }
    long now = enforcer.nowNanos();
    lastArrivalNanos = now;
    arrivals.note(stamp, now);
    noteImportance(resolver, message, now);
    long due = resolver.mayDrop ? resolver.earliestDropNanos : Long.MAX_VALUE;
    if (enforcer.snapshot().measuresDemand) {
      arrivalRate.add(bytes, now);
      due = Math.min(due, COUNT_PERIOD_NANOS);
    }
    lastArrivalDueNanos = due;
    request(Math.max(due, gapNanos), now);
  }

  @Override
  public synchronized void cameIntoView(Address address, MessageView message) {
    DropRuleResolver resolver = dropRuleResolver(address);
    if (resolver.mayDrop) {
      long now = enforcer.nowNanos();
      noteImportance(resolver, message, now);
      request(gapNanos, now);
    }
  }

  /** Whether it reads the properties of the messages that it is told of. */
  private boolean readsArrivals(Address address) {
    return dropRuleResolver(address).limitsBacklog && Integer.bitCount(importances) > 1;
  }

  @Override
  public synchronized boolean limitsDelay(Address address) {
    return dropRuleResolver(address).shortestDelayNanos != Long.MAX_VALUE;
  }

  /**
   * Called by a scan that has put messages back, because the expiry path refused them after all.
   */
  public synchronized void expiryRefused() {
    long now = enforcer.nowNanos();
    expiryIsFull = true;
    expiryPausedUntilNanos = now + EXPIRY_RETRY_NANOS;
    request(EXPIRY_RETRY_NANOS, now);
  }

  @Override
  public synchronized <T extends WaitingMessage> DropScan<T> dropScan(
      boolean inOrder, boolean attended) {
    refresh();
    gapNanos = attended ? ATTENDED_GAP_NANOS : UNATTENDED_GAP_NANOS;
    wasInOrder = inOrder;
    return new PolicyDropScan<>(new ScanContext(), inOrder, attended);
  }

  @Override
  public synchronized boolean mayDrop() {
    refresh();
    return mayDrop;
  }

  /**
   * Wakes the gates early, for a scan that has taken its drops out of the queue and still has
   * slower work to do on them.
   */
  public void wakeGates() {
    heldGates.wake();
  }

  /**
   * Whether the gate must leave the message to a scan. If so, the action runs afterwards; it must
   * not block.
   */
  synchronized boolean holdsBack(Address address, OutboundMessage message, Runnable wake) {
    DropRuleResolver resolver = dropRuleResolver(address);
    boolean mayBeOvertaken =
        resolver.replaces && (!wasInOrder || resolver.requirements.needsSorting());
    if (!resolver.mayDrop || (resolver.shortestDelayNanos == Long.MAX_VALUE && !mayBeOvertaken)) {
      return false;
    }
    long now = enforcer.nowNanos();
    if (!((mayBeOvertaken && isOvertaken(resolver, message, now))
            || isOverdue(resolver, message, now))
        || lenientUntilNanos - now > 0
        || heldGates.gaveUp()) {
      fruitlessScans = 0;
      return false;
    }
    heldGates.add(wake);
    scans.request(0, now);
    return true;
  }

  private boolean isOverdue(DropRuleResolver resolver, OutboundMessage message, long nowNanos) {
    long arrived = arrivals.nanosOf(message.stamp(), nowNanos);
    if (arrived != ArrivalTimes.UNSEEN
        && nowNanos - arrived + message.carriedAgeNanos() < resolver.shortestDelayNanos) {
      return false;
    }
    ApplicableDropRules applicable =
        applicableDropRules(resolver, message, message.stamp(), message.storedAgeNanos(), nowNanos);
    return applicable.nanosLeft() < -SLACK_NANOS - scanNanos
        && canGo(applicable, Drop.Cause.MAX_DELAY);
  }

  /** Notes that the message has reached a gate, and tells whether a newer one of its key has. */
  private boolean isOvertaken(DropRuleResolver resolver, OutboundMessage message, long nowNanos) {
    ApplicableDropRules applicable =
        applicableDropRules(resolver, message, message.stamp(), message.storedAgeNanos(), nowNanos);
    Object key =
        LatestDeliveredValues.keyOf(applicable, resolver.address, message, message::publisher);
    if (key == null) {
      return false;
    }
    latestDeliveredValues.reachedGate(key, message, message.stamp(), applicable, nowNanos);
    boolean pinned =
        LatestDeliveredValues.isGrouped(message)
            || Objects.equals(message.field("JMSRedelivered"), true);
    return latestDeliveredValues.isOvertaken(
            key, message, message.stamp(), applicable, pinned, nowNanos)
        && canGo(applicable, Drop.Cause.REPLACE);
  }

  /**
   * Whether a drop is possible now. A message that cannot be expired is delivered, since it would
   * hold up those behind it.
   */
  private boolean canGo(ApplicableDropRules applicable, Drop.Cause cause) {
    return !expiryIsFull || !applicable.expires(cause);
  }

  /** Keeps a message from being dropped for that long, in place of any earlier reprieve. */
  synchronized void reprieve(long stamp, long nanos) {
    if (mayDrop) {
      long now = enforcer.nowNanos();
      reprieves.put(stamp, now + nanos);
      request(nanos, now);
    }
  }

  synchronized long waitedNanos(Address address, long stamp) {
    long now = enforcer.nowNanos();
    long arrived = dropRuleResolver(address).tracks ? arrivals.nanosOf(stamp, now) : now;
    return now - (arrived == ArrivalTimes.UNSEEN ? unseenSinceNanos : arrived);
  }

  /** Asks for a scan at once, as after a change of policy. Takes no lock of the provider's. */
  void requestScan() {
    scans.request(0, enforcer.nowNanos());
  }

  /** Asks for another scan shortly, after one that came too early for its provider. */
  public void retry() {
    scans.request(COUNT_PERIOD_NANOS, enforcer.nowNanos());
  }

  private void request(long inNanos, long nowNanos) {
    scans.request(Math.max(inNanos, restsUntilNanos - nowNanos), nowNanos);
  }

  private void runScan() {
    try {
      if (enforcer.features().watchesQueues()) {
        synchronized (this) {
          if (!heldGates.isEmpty() && ++fruitlessScans > 2) {
            lenientUntilNanos = enforcer.nowNanos() + LENIENCE_NANOS;
          }
        }
        scanner.scan(this);
      } else {
        synchronized (this) {
          latestDeliveredValues.clear();
        }
      }
    } catch (Throwable fault) {
      enforcer.faults.fault("dropping", fault);
    } finally {
      heldGates.scanEnded();
    }
  }

  private ApplicableDropRules applicableDropRules(
      DropRuleResolver resolver,
      MessageView message,
      long stamp,
      long storedAgeNanos,
      long nowNanos) {
    long arrived = arrivals.nanosOf(stamp, nowNanos);
    boolean unseen = arrived == ArrivalTimes.UNSEEN;
    ActivePolicy present = requireNonNull(activePolicy);
    EffectiveSettings settings = resolver.settingsOf(message);
    return new ApplicableDropRules(
        resolver.mayDrop ? settings.drops : DropRules.NONE,
        settings.importance,
        unseen ? Math.max(storedAgeNanos, nowNanos - unseenSinceNanos) : nowNanos - arrived,
        settings.drops.maxDelayFrom == null ? 0 : message.carriedAgeNanos(),
        unseen,
        (rule, key) ->
            present.spares(rule, arrived)
                || edits.spare(rule, key, resolver.address, message, arrived),
        reprieves.isEmpty() ? 0 : reprieves.getOrDefault(stamp, nowNanos) - nowNanos);
  }

  private void noteImportance(DropRuleResolver resolver, MessageView message, long nowNanos) {
    if (readsArrivals(resolver.address)) {
      EffectiveSettings settings = resolver.settingsOf(message);
      if (settings.drops.maxBacklogFrom != null) {
        absent.arrived(settings.drops.maxBacklogFrom, settings.importance, nowNanos);
      }
    }
  }

  private PolicyResolver decide(PolicySnapshot file, Address address) {
    return new PolicyResolver(
        file,
        requireNonNull(activePolicy).node,
        Operation.SUBSCRIBE,
        client == null ? Client.UNKNOWN : client,
        address);
  }

  private DropRuleResolver dropRuleResolver(Address address) {
    refresh();
    DropRuleResolver known =
        last != null && last.address.equals(address) ? last : resolvers.get(address);
    if (known == null) {
      if (resolvers.size() >= REMEMBERED_ADDRESSES) {
        resolvers.clear();
      }
      known = add(address);
    }
    last = known;
    return known;
  }

  private DropRuleResolver add(Address address) {
    DropRuleResolver resolver = new DropRuleResolver(requireNonNull(activePolicy), client, address);
    resolvers.put(address, resolver);
    if (resolver.tracks && !mayDrop) {
      requestScan();
    }
    mayDrop |= resolver.mayDrop;
    if (resolver.limitsBacklog && (resolver.requirements.levels & ~importances) != 0) {
      importances |= resolver.requirements.levels;
      absent.clear();
    }
    return resolver;
  }

  private void refresh() {
    if (activePolicy == enforcer.activePolicy()) {
      return;
    }
    activePolicy = enforcer.activePolicy();
    edits.adopt(activePolicy.snapshot, enforcer.nowNanos());
    absent.clear();
    arrivals.keepApartAt(
        LongStream.concat(
                LongStream.of(activePolicy.momentsOfAddedRules()),
                LongStream.of(edits.momentsNanos()))
            .toArray());
    if (missedSome && enforcer.features().watchesQueues()) {
      missedSome = false;
      unseenSinceNanos = enforcer.nowNanos();
      arrivals.noteUnseenUpTo(scanner.newestStamp());
    }
    List<Address> known = new ArrayList<>(resolvers.keySet());
    resolvers.clear();
    last = null;
    mayDrop = false;
    importances = 0;
    known.forEach(this::add);
  }

  /** Gives one scan the rules and state of this queue, and records its outcome. */
  private final class ScanContext implements PolicyDropScan.Context {
    /** All ages are taken at one moment, or a later message could look older. */
    private final long begunNanos = enforcer.nowNanos();

    private final @Nullable ActivePolicy begunUnder = activePolicy;
    private int fromBeforeEdits;
    private int fromBefore;
    private boolean metFullExpiry;

    @Override
    public ApplicableDropRules rulesFor(WaitingMessage message) {
      synchronized (PolicyDropController.this) {
        long arrived = arrivals.nanosOf(message.stamp(), begunNanos);
        fromBeforeEdits += edits.follow(arrived) ? 1 : 0;
        fromBefore += arrived == ArrivalTimes.UNSEEN ? 1 : 0;
        return applicableDropRules(
            dropRuleResolver(message.address()),
            message,
            message.stamp(),
            message.storedAgeNanos(),
            begunNanos);
      }
    }

    @Override
    public boolean mayDrop() {
      return PolicyDropController.this.mayDrop();
    }

    @Override
    public boolean isUniform() {
      synchronized (PolicyDropController.this) {
        return resolvers.size() == 1 && last != null && last.isUniform;
      }
    }

    @Override
    public int importances() {
      synchronized (PolicyDropController.this) {
        return importances;
      }
    }

    @Override
    public boolean isAbsent(Policy rule, int importance) {
      synchronized (PolicyDropController.this) {
        return absent.contains(rule, importance);
      }
    }

    @Override
    public void noteAbsent(Policy rule, int found) {
      synchronized (PolicyDropController.this) {
        absent.note(rule, found, begunNanos);
      }
    }

    @Override
    public long mostSparedBy(Policy rule, WaitingMessage any, long waiting) {
      synchronized (PolicyDropController.this) {
        boolean sparesEarlierOnes = requireNonNull(activePolicy).spares(rule, ArrivalTimes.UNSEEN);
        return Math.min(
            waiting,
            Math.max(edits.mostSparedBy(rule, any), sparesEarlierOnes ? mostFromBefore : 0));
      }
    }

    @Override
    public boolean isOvertaken(Object key, WaitingMessage message, ApplicableDropRules applicable) {
      synchronized (PolicyDropController.this) {
        return latestDeliveredValues.isOvertaken(
            key, message, message.stamp(), applicable, message.isPinned(), begunNanos);
      }
    }

    @Override
    public boolean canExpire(WaitingMessage message) {
      boolean paused;
      synchronized (PolicyDropController.this) {
        paused = expiryPausedUntilNanos - begunNanos > 0;
      }
      boolean hasRoom = !paused && scanner.canExpire(message);
      metFullExpiry |= !hasRoom;
      return hasRoom;
    }

    /** Lets go of what was kept for messages that are gone. */
    private void forget(long waiting, boolean sawAll, boolean anyInFlight) {
      if (activePolicy != begunUnder) {
        return;
      }
      boolean counted = sawAll && !anyInFlight;
      edits.noteWaiting(counted ? fromBeforeEdits : waiting);
      mostFromBefore = Math.min(mostFromBefore, counted ? fromBefore : waiting);
      if (counted && fromBeforeEdits == 0) {
        edits.clear();
      }
      if ((sawAll || wasInOrder) && !metFullExpiry) {
        latestDeliveredValues.clear();
      }
    }

    @Override
    public void scanned(
        int dropped, long left, boolean sawAll, boolean anyInFlight, long nextDropNanos) {
      synchronized (PolicyDropController.this) {
        long now = enforcer.nowNanos();
        long dueNanos = metFullExpiry ? Math.min(nextDropNanos, EXPIRY_RETRY_NANOS) : nextDropNanos;
        expiryIsFull = metFullExpiry;
        forget(left + dropped, sawAll, anyInFlight);
        scanNanos = now - begunNanos;
        restsUntilNanos = dueNanos == 0 ? now : now + Math.max(gapNanos, REST_PER_SCAN * scanNanos);
        fruitlessScans = dropped > 0 ? 0 : fruitlessScans;
        reprieves.values().removeIf(until -> until - now <= 0);
        arrivalRate.noteWaiting(left);
        if (left > 0 && enforcer.snapshot().measuresDemand) {
          request(Math.min(dueNanos, COUNT_PERIOD_NANOS), now);
        } else if (mayDrop && (left > 0 || anyInFlight)) {
          request(anyInFlight ? Math.min(dueNanos, IN_FLIGHT_PERIOD_NANOS) : dueNanos, now);
        }
        // A message that was noted just now may not be in the queue yet.
        boolean mayHaveMissedOne = now - lastArrivalNanos < IN_FLIGHT_PERIOD_NANOS;
        boolean sawNone = left == 0 && !anyInFlight;
        if (mayHaveMissedOne) {
          request(
              sawNone ? IN_FLIGHT_PERIOD_NANOS : Math.max(lastArrivalDueNanos, COUNT_PERIOD_NANOS),
              now);
        } else if (sawNone) {
          arrivals.clear();
        }
      }
    }
  }
}
