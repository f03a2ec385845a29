package sluice.enforcement;

import static java.util.concurrent.TimeUnit.MICROSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.GateCounters;
import sluice.enforcement.schedule.LimiterChain;
import sluice.enforcement.schedule.Reservation;
import sluice.enforcement.schedule.Waiter;
import sluice.enforcement.shape.VersionRequest;
import sluice.enforcement.window.InFlightWindow;
import sluice.enforcement.workqueue.DeliveryLimits;
import sluice.enforcement.workqueue.QueueReport;
import sluice.enforcement.workqueue.ScheduledDelivery;
import sluice.enforcement.workqueue.ScheduledMessage;
import sluice.enforcement.workqueue.SubQueueScheduler;
import sluice.policy.model.Policy;
import sluice.policy.model.WindowSize;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deferral;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Operation;
import sluice.spi.order.QueueScheduler;
import sluice.spi.shape.ShapedVersion;

/**
 * Takes each message for one consumer through the pipeline: it classifies the message, checks any
 * pause and in-flight limit, the window and the drop rules, has it shaped, charges the rate
 * limiters, and records the delivery.
 */
public final class PolicyConsumerGate implements ConsumerGate {
  private static final long NO_TIMER = Long.MIN_VALUE;

  /** Messages that a consumer has had for this long are reported as waiting. */
  private static final long LONG_AT_CONSUMER_NANOS = SECONDS.toNanos(1);

  private final Enforcer enforcer;
  private final RegisteredConsumer consumer;
  private final DispatchTrigger trigger;
  private final InFlightWindow window;
  private final BooleanSupplier keepsUnusedReservation;
  private final ClassifierCache classifiers;
  private final Waiter waiter;

  /**
   * When the window, a pause or an in-flight limit is next checked. A timer is replaced only if it
   * is far too late.
   */
  private final AtomicLong timerNanos = new AtomicLong(NO_TIMER);

  private volatile @Nullable ConsumerShaping shaping;
  private final LongSupplier supply;
  private final WaitStatus.Source statusSource = this::waitStatus;
  private @Nullable Runnable afterWork;
  private volatile boolean waitsForWindow;
  private volatile boolean acknowledgesLate;
  private volatile boolean withheld;
  private volatile Supplier<@Nullable QueueScheduler<?>> queueScheduler = () -> null;

  /** The limits that have refused its message, until their wake. Set before asking them. */
  private volatile @Nullable DeliveryLimits heldBy;

  private @Nullable Runnable afterLimits;

  /** How many limiters of its latest class were left to the queue's scheduler. */
  private volatile int grantedLimiters;

  // For reports: what it was last asked about, and when the message that it last refused arrived.
  private volatile @Nullable Classifier latestClassifier;
  private volatile @Nullable TrafficClass latestClass;
  private volatile long refusedSinceNanos;

  /** Where its messages are recorded until they are settled; null before the first. */
  private volatile @Nullable Deliveries deliveries;

  /**
   * Whether its message waits for a shaper or a drop scan. Set before asking, since the wake may
   * come at once.
   */
  private volatile boolean waitsForWork;

  /**
   * Whether the latest try was refused for a shaper or a drop scan. The reservation is then kept
   * for the next try.
   */
  private volatile boolean metWork;

  PolicyConsumerGate(
      RegisteredConsumer consumer,
      DispatchTrigger trigger,
      BooleanSupplier keepsUnusedReservation,
      LongSupplier supply) {
    this.supply = supply;
    this.consumer = consumer;
    this.enforcer = consumer.enforcer;
    this.trigger = trigger;
    this.window = consumer.window;
    this.keepsUnusedReservation = keepsUnusedReservation;
    this.classifiers =
        new ClassifierCache(consumer.client, EnforcementPoint.DISPATCH, consumer.operation, supply);
    this.waiter = new Waiter(enforcer.scheduler, this::wake);
  }

  @Override
  public boolean admit(Address address, OutboundMessage message, Deferral deferral) {
    ConsumerShaping made = shaping;
    if (made != null) {
      made.versions.cancel();
    }
    if (message.isControl()) {
      passControl(address, message);
      return true;
    }
    if (deferral == Deferral.NONE) {
      pass(address, message);
      return true;
    }
    return admit(address, message, deferral == Deferral.ANY);
  }

  @Override
  public @Nullable ShapedVersion takeShaped() {
    ConsumerShaping made = shaping;
    return made == null ? null : made.versions.take();
  }

  private boolean admit(Address address, OutboundMessage message, boolean paced) {
    ActivePolicy activePolicy = enforcer.activePolicy();
    if (!activePolicy.measures) {
      noteFull(false);
      return true;
    }
    Classifier classifier = classifier(activePolicy, address);
    if (classifier.exempt) {
      noteFull(false);
      passControl(address, message);
      return true;
    }
    TrafficClass trafficClass = classifier.classify(message);
    if (latestClass != trafficClass) {
      latestClass = trafficClass;
    }
    if (tryAdmit(trafficClass, message, paced)) {
      return true;
    }
    refusedSinceNanos = enforcer.nowNanos() - MICROSECONDS.toNanos(message.waitedMicros());
    return false;
  }

  private boolean tryAdmit(TrafficClass trafficClass, OutboundMessage message, boolean paced) {
    Classifier classifier = trafficClass.classifier;
    ActivePolicy activePolicy = classifier.activePolicy;
    Address address = classifier.address;
    PolicyDropController drops =
        activePolicy.watchesQueues ? (PolicyDropController) message.dropController() : null;
    if (drops != null && activePolicy.snapshot.measuresDemand) {
      consumerShaping().asks(drops, classifier, trafficClass, message);
    }
    DeliveryLimits limits = paced ? trafficClass.deliveryLimits : null;
    if (limits != null && acknowledgesLate && !limits.pauses()) {
      limits = null; // It would keep its places in flight for ever, and stall the other consumers.
    }
    if (!isOpen(limits)) {
      noteFull(false);
      return false;
    }
    WindowSize size = window.sizeFor(trafficClass.window);
    int inFlight =
        size.isOff() || acknowledgesLate || !paced
            ? OutboundMessage.NO_WINDOW
            : message.inFlight(size.isAuto());
    boolean counted = inFlight != OutboundMessage.NO_WINDOW && !window.isWideOpen(size, inFlight);
    boolean full =
        counted
            && !hasRoom(
                size,
                trafficClass.importance,
                inFlight,
                activePolicy.snapshot.drops && message.isClogged());
    noteFull(full);
    if (full) {
      return false;
    }
    Policy shapes = trafficClass.settings.shapeFrom;
    long bytes =
        drops == null && shapes == null
            ? 0
            : prepare(drops, shapes, address, trafficClass, message);
    if (bytes == VersionRequest.BEING_SHAPED) {
      return false;
    }
    bytes = bytes > 0 ? bytes : message.wireBytes();
    // A shaped copy is sent whole.
    long charged =
        shapes != null && consumerShaping().versions.isShaped()
            ? bytes
            : message.chargedAtOnce(bytes);
    ScheduledMessage scheduled = scheduledOf(activePolicy, message);
    long waitedNanos = waitedNanos(message);
    if (!charge(trafficClass.chain, scheduled, charged, message, paced)) {
      return false;
    }
    if (limits != null && !limits.take(consumer.batchWait, size, enforcer.nowNanos())) {
      trafficClass.chain.refund(charged);
      trigger.wake();
      return false;
    }
    track(trafficClass, message, limits, scheduled, bytes, waitedNanos);
    if (drops != null && activePolicy.snapshot.measuresDemand) {
      consumerShaping().sent(message, bytes);
    }
    if (counted) {
      window.sent(inFlight, enforcer.nowNanos());
    }
    if (classifier.bottlenecks.length > 0) {
      time(classifier, charged, message);
    }

    return true;
  }

  @Override
  public boolean admitPart(Address address, OutboundMessage part) {
    ActivePolicy activePolicy = enforcer.activePolicy();
    if (!activePolicy.gatesConsumers) {
      return true;
    }
    Classifier classifier = classifier(activePolicy, address);
    LimiterChain chain = classifier.classify(part).chainForBytes();
    if (!chain.isFree() && !acquire(chain, part.wireBytes(), part)) {
      return false;
    }
    if (classifier.bottlenecks.length > 0) {
      window
          .trips()
          .sentPart(
              classifier.bottlenecks[0],
              part.wireBytes(),
              classifier.carry(part.wireBytes()),
              enforcer.nowNanos());
    }
    return true;
  }

  @Override
  public void ignoreAcknowledgements() {
    acknowledgesLate = true;
  }

  @Override
  public void takesFrom(Supplier<@Nullable QueueScheduler<?>> scheduler) {
    queueScheduler = scheduler;
  }

  @Override
  public void noteWithheld(boolean isWithheld) {
    withheld = isWithheld;
  }

  @Override
  public void prepare(Address address) {
    classifier(enforcer.activePolicy(), address);
  }

  /**
   * Charges the provider's own traffic to the link and capacity that it uses, but to no policy's
   * limit.
   */
  private void passControl(Address address, OutboundMessage message) {
    ActivePolicy activePolicy = enforcer.activePolicy();
    if (activePolicy.gatesConsumers) {
      Classifier classifier = classifiers.of(activePolicy, address);
      long bytes = message.chargedAtOnce(message.wireBytes());
      classifier.capacityChain().charge(bytes, enforcer.nowNanos());
      classifier.carry(bytes);
    }
  }

  /** Charges a message that cannot wait. */
  private void pass(Address address, OutboundMessage message) {
    ActivePolicy activePolicy = enforcer.activePolicy();
    if (activePolicy.measures) {
      TrafficClass trafficClass = classifiers.of(activePolicy, address).classify(message);
      trafficClass.chain.charge(message.chargedAtOnce(message.wireBytes()), enforcer.nowNanos());
      trafficClass.classifier.carry(message.chargedAtOnce(message.wireBytes()));
      track(
          trafficClass,
          message,
          null,
          scheduledOf(activePolicy, message),
          message.wireBytes(),
          waitedNanos(message));
    }
  }

  @Override
  public boolean isWaiting() {
    return waitsForWork || heldBy != null || waiter.isWaiting();
  }

  @Override
  public boolean waitsForWindow() {
    return waitsForWindow;
  }

  @Override
  public void close() {
    waiter.withdraw();
    ConsumerShaping made = shaping;
    if (made != null) {
      made.close();
    }
    enforcer.gates.remove(statusSource);
  }

  private @Nullable ScheduledMessage scheduledOf(
      ActivePolicy activePolicy, OutboundMessage message) {
    return activePolicy.snapshot.schedules && consumer.operation != Operation.QUERY
        ? (ScheduledMessage) message.scheduled()
        : null;
  }

  /** Whether a pause and in-flight limits let a message go. If not, a wake will follow. */
  private boolean isOpen(@Nullable DeliveryLimits limits) {
    if (limits == null && heldBy == null) {
      return true;
    }
    if (afterLimits == null) {
      afterLimits = this::wakeFromWait;
    }
    heldBy = limits;
    long now = enforcer.nowNanos();
    long waitNanos =
        limits == null ? 0 : limits.nanosUntilOpen(consumer.batchWait, afterLimits, now);
    if (waitNanos == 0) {
      heldBy = null;
    } else {
      setTimer(now, waitNanos);
    }
    return waitNanos == 0;
  }

  /**
   * Charges the rate limiters if they let the message go. It does not wait for those that the
   * queue's scheduler has passed for it.
   */
  private boolean charge(
      LimiterChain chain,
      @Nullable ScheduledMessage scheduled,
      long bytes,
      OutboundMessage message,
      boolean paced) {
    if (!paced) {
      chain.charge(bytes, enforcer.nowNanos());
      return true;
    }
    LimiterChain granted = scheduled == null ? null : scheduled.grantedLimiters();
    LimiterChain rest = granted == null ? chain : chain.without(granted);
    if (!rest.isFree() && !acquire(rest, bytes, message)) {
      grantedLimiters = chain.length() - rest.length();
      return false;
    }
    if (scheduled != null && granted != null) {
      scheduled.endGrant();
      chain.within(granted).charge(bytes, enforcer.nowNanos());
    }
    return true;
  }

  /** Counts a message that goes, and records it if anything needs to hear how it ends. */
  private void track(
      TrafficClass trafficClass,
      OutboundMessage message,
      @Nullable DeliveryLimits limits,
      @Nullable ScheduledMessage scheduled,
      long bytes,
      long waitedNanos) {
    ScheduledDelivery delivery = null;
    DeliveryTiming timing = null;
    try {
      delivery = scheduled == null ? null : scheduled.dispatched(bytes);
      TrafficClass counted = trafficClass.passed(message, bytes, waitedNanos);
      if (consumer.operation != Operation.QUERY && !acknowledgesLate) {
        timing = timingOf(counted, message, bytes, waitedNanos);
      }
    } finally {
      if (consumer.operation != Operation.QUERY) {
        consumer.dispatched.lazySet(consumer.dispatched.get() + 1);
        Deliveries recordedIn =
            enforcer.settlements.dispatched(
                consumer, trafficClass, message, limits, delivery, timing);
        if (recordedIn != null && deliveries != recordedIn) {
          deliveries = recordedIn;
        }
      }
    }
  }

  /** Null unless the message is to be timed up to its acknowledgement. */
  private @Nullable DeliveryTiming timingOf(
      TrafficClass counted, OutboundMessage message, long bytes, long waitedNanos) {
    GateCounters counters = counted.counters();
    int weight = counters == null ? 0 : counters.sampler.next(enforcer.clock);
    TrafficListener.Outcome diagnosis =
        enforcer.watch.dispatched(consumer.client, counted.address(), message, bytes, waitedNanos);
    return weight == 0 && diagnosis == null
        ? null
        : new DeliveryTiming(counters, weight, waitedNanos, diagnosis);
  }

  private @Nullable WaitStatus waitStatus() {
    Deliveries recorded = deliveries;
    Unacknowledged unacknowledged =
        recorded == null
            ? Unacknowledged.NONE
            : enforcer.settlements.unacknowledged(recorded, classifiers);
    WaitStatus inBroker = waitInBroker();
    Classifier classifier = latestClassifier;
    if (inBroker != null) {
      return inBroker.with(unacknowledged);
    }
    return classifier == null || unacknowledged.atConsumerNanos < LONG_AT_CONSUMER_NANOS
        ? null
        : new WaitStatus(
                classifier,
                latestClass,
                0,
                supply,
                0,
                "the consumer itself, which has the messages and has not acknowledged them")
            .with(unacknowledged);
  }

  private @Nullable WaitStatus waitInBroker() {
    Classifier classifier = latestClassifier;
    TrafficClass trafficClass = latestClass;
    long ready = supply.getAsLong();
    if (classifier == null || (ready <= 0 && !isWaiting())) {
      return null;
    }
    if (withheld) {
      return new WaitStatus(
          classifier,
          trafficClass,
          ready,
          supply,
          0,
          "a change of policy: it has content to remove, and this broker cannot shape");
    }
    int position = waiter.obstacle() + grantedLimiters;
    String reason = trafficClass == null ? null : reasonForWait(trafficClass, position);
    SubQueueScheduler scheduler = (SubQueueScheduler) queueScheduler.get();
    QueueReport report = scheduler == null ? null : scheduler.report();
    String held = report == null ? null : report.reason();
    long waitedNanos = reason == null ? 0 : enforcer.nowNanos() - refusedSinceNanos;
    if (report != null && held != null && report.heldNanos() >= waitedNanos) {
      return new WaitStatus(classifier, trafficClass, ready, supply, report.heldNanos(), held);
    }
    return reason == null
        ? new WaitStatus(
            classifier,
            trafficClass,
            ready,
            supply,
            0,
            "the consumer itself, which is slow, stopped or selects others; Sluice holds nothing")
        : new WaitStatus(
            classifier,
            trafficClass,
            Math.max(1, ready),
            supply,
            waitedNanos,
            reason,
            trafficClass != null && waiter.isWaiting() && trafficClass.isCapacity(position));
  }

  /** What the message that it last refused waits for, in words; null if it holds none. */
  private @Nullable String reasonForWait(TrafficClass trafficClass, int position) {
    DeliveryLimits limits = heldBy;
    if (limits != null) {
      return limits.reason();
    }
    if (waitsForWork) {
      return "a shaper, or for overdue messages to be dropped";
    }
    if (waiter.isWaiting()) {
      return trafficClass.obstacle(position);
    }
    return waitsForWindow ? "the consumer to finish what it has (its window)" : null;
  }

  /**
   * The size of the message as it will be shaped, or 0 if it will not be; or {@link
   * VersionRequest#BEING_SHAPED} if it must wait.
   */
  private long prepare(
      @Nullable PolicyDropController drops,
      @Nullable Policy shapes,
      Address address,
      TrafficClass trafficClass,
      OutboundMessage message) {
    waitsForWork = true;
    long bytes = 0;
    try {
      bytes =
          drops != null && drops.holdsBack(address, message, afterWork())
              ? VersionRequest.BEING_SHAPED
              : shapes == null ? 0 : consumerShaping().shapedBytes(shapes, trafficClass, message);
      return bytes;
    } finally {
      if (bytes != VersionRequest.BEING_SHAPED) {
        waitsForWork = false;
      }
      metWork = bytes == VersionRequest.BEING_SHAPED;
    }
  }

  /**
   * Starts timing the message to its acknowledgement, which measures the innermost link or capacity
   * with an {@code auto} rate.
   */
  private void time(Classifier classifier, long bytes, OutboundMessage message) {
    long end = classifier.carry(bytes);
    long now = enforcer.nowNanos();
    if (!acknowledgesLate && !window.trips().skips(classifier.bottlenecks[0], now)) {
      int unacknowledged = message.unacknowledged();
      if (unacknowledged != OutboundMessage.NO_WINDOW) {
        window.trips().sent(classifier.bottlenecks[0], bytes, end, unacknowledged, now);
      }
    }
  }

  /**
   * How long the message has waited. A browsed message is not timed, since it stays in its queue.
   */
  private long waitedNanos(OutboundMessage message) {
    return classifiers.operation == Operation.QUERY
        ? GateCounters.UNTIMED
        : MICROSECONDS.toNanos(message.waitedMicros());
  }

  /**
   * Made on first use, like the callback below, since most consumers' messages are neither shaped
   * nor dropped.
   */
  private ConsumerShaping consumerShaping() {
    ConsumerShaping made = shaping;
    if (made == null) {
      made =
          new ConsumerShaping(
              enforcer,
              consumer.versionRequests.get(),
              () -> isWaiting() || waitsForWindow(),
              afterWork());
      shaping = made;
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
    trigger.wake();
  }

  private void noteFull(boolean full) {
    if (waitsForWindow != full) {
      waitsForWindow = full;
    }
  }

  private boolean hasRoom(WindowSize size, int importance, int inFlight, boolean clogged) {
    long now = enforcer.nowNanos();
    long waitNanos = window.nanosUntilRoom(size, importance, inFlight, clogged, now);
    if (waitNanos > 0) {
      setTimer(now, waitNanos);
    }
    return waitNanos == 0;
  }

  private void setTimer(long nowNanos, long waitNanos) {
    long due = nowNanos + waitNanos;
    long set = timerNanos.get();
    if (set == NO_TIMER || set - due > waitNanos) {
      timerNanos.set(due);
      enforcer.timers.set(
          due,
          () -> {
            if (timerNanos.compareAndSet(due, NO_TIMER)) {
              wakeFromWait();
            }
          });
    }
  }

  private void wakeFromWait() {
    heldBy = null;
    trigger.wake();
  }

  private boolean acquire(LimiterChain chain, long bytes, OutboundMessage message) {
    return waiter.take(chain, bytes, message, OutboundMessage::backlog, enforcer.clock);
  }

  private void wake(Reservation due) {
    trigger.wake(
        () -> {
          if (keepsUnusedReservation.getAsBoolean() || metWork) {
            due.endOrKeepOne();
          } else {
            due.end();
          }
        });
  }

  private Classifier classifier(ActivePolicy activePolicy, Address address) {
    Classifier classifier = classifiers.of(activePolicy, address);
    if (latestClassifier != classifier) {
      if (latestClassifier == null) {
        enforcer.gates.add(statusSource);
      }
      latestClassifier = classifier;
      classifier.reportBrokerLink();
      window.takesFrom(address);
    }
    window.meet(activePolicy.snapshot, classifier.sortRequirements(), classifier.mayDrop());
    return classifier;
  }
}
