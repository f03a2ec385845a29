package sluice.enforcement.window;

import static java.util.concurrent.TimeUnit.SECONDS;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.feedback.RoundTripTimer;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.model.WindowSize;
import sluice.policy.resolve.SortRequirements;
import sluice.spi.message.Address;

/**
 * Limits how many messages one consumer may have in flight, so that the rest wait in the broker,
 * where they can be overtaken. Shared by all the consumer's gates. Its lock is innermost.
 *
 * <p>A silent consumer is either working, or waiting for more messages to fill a batch, and no
 * protocol says which. So after a timeout the window opens step by step until an acknowledgement
 * comes, and the size of that one tells.
 */
public final class InFlightWindow {
  private static final int SMALLEST = 2;
  private static final int HANDFUL = 8;
  private static final long SHORTEST_STEP_NANOS = WindowSize.AUTO_PATIENCE_NANOS;
  private static final int STEPS_PER_PATIENCE = 10;
  private static final int SILENCES_PER_PATIENCE = 3;
  private static final int SILENCES_REMEMBERED = 128;

  /** For a consumer that has shown that it acknowledges each message. */
  private static final long PROVEN_PATIENCE_NANOS = SECONDS.toNanos(5);

  /** With these steps, after the patience for a job, a batch of 100 fills in 17 s. */
  private static final long JOB_STEP_NANOS = TimeUnit.MILLISECONDS.toNanos(600);

  /** The longest wait before asking again, since a timer keeps its gate in memory. */
  private static final long LONGEST_TIMER_NANOS = SECONDS.toNanos(1);

  // Made when the window first comes into use; most consumers never need one.
  private BandwidthDelayEstimator bandwidthDelay = BandwidthDelayEstimator.UNUSED;
  private AckBatchEstimator batches = AckBatchEstimator.UNUSED;
  private ThroughputProbe probe = ThroughputProbe.UNUSED;

  private volatile @Nullable PolicySnapshot metUnder;
  private volatile int levelsMet;
  private volatile boolean differs;
  private volatile boolean inUse;

  /**
   * The size below which {@link #isWideOpen} holds; 0 unless the consumer is fast and prompt. Its
   * acknowledgements are then processed several at a time.
   */
  private volatile int wideOpenBelow;

  private final AtomicInteger unreported = new AtomicInteger();

  /** Null until it has used a link or capacity with an {@code auto} rate. */
  private volatile @Nullable RoundTripTimer trips;

  private final BatchingQueues batchingQueues;

  /** The first queue that it has taken from; null for a subscriber. */
  private volatile @Nullable String queue;

  private int inFlight;
  private boolean binding;

  /** The lowest importance that a message for this consumer has had under the present policy. */
  private int lowestOffered = Integer.MAX_VALUE;

  /** The size that an automatic window had at the last dispatch; 0 for a fixed one. */
  private int autoLimit;

  private long quietSinceNanos;
  private long lastAcknowledgedNanos;
  private long longSilenceNanos;
  private long patienceNanos;

  /** Whether that patience is the one for a long job. */
  private boolean waitedForJob;

  /** How far it was opened during the present silence; 0 if not at all. */
  private int opened;

  public InFlightWindow(BatchingQueues batchingQueues) {
    this.batchingQueues = batchingQueues;
  }

  /** Notes that the consumer takes messages of that address. */
  public void takesFrom(Address address) {
    if (queue == null && (address.isQueue() || address.isIndirect())) {
      queue = address.isIndirect() ? address.consumerQueue : address.name;
    }
  }

  /** Notes what one of the consumer's addresses can bring. */
  public void meet(PolicySnapshot snapshot, SortRequirements requirements, boolean mayDrop) {
    if (metUnder != snapshot
        || (requirements.levels & ~levelsMet) != 0
        || ((requirements.fair || requirements.isScheduled() || mayDrop) && !differs)) {
      widen(snapshot, requirements, mayDrop);
    }
  }

  /** The size that a policy gave, or else the default for this consumer. */
  public WindowSize sizeFor(@Nullable WindowSize given) {
    return given != null ? given : differs ? WindowSize.AUTO : WindowSize.OFF;
  }

  /**
   * Whether a message may go without further checks, as most do to a fast consumer. Takes no lock.
   */
  public boolean isWideOpen(WindowSize size, int inFlight) {
    return inFlight > 0 && inFlight < wideOpenBelow && size.isAuto();
  }

  /**
   * Returns 0 if a message may go now; else when to ask again, should no acknowledgement come
   * first.
   *
   * @param clogged whether the consumer's socket is full, so that opening the window would not help
   */
  public synchronized long nanosUntilRoom(
      WindowSize size, int importance, int inFlight, boolean clogged, long nowNanos) {
    this.inFlight = inFlight;
    if (!inUse) {
      bandwidthDelay = new BandwidthDelayEstimator();
      batches = new AckBatchEstimator();
      probe = new ThroughputProbe(nowNanos);
      inUse = true;
      quietSinceNanos = nowNanos;
      lastAcknowledgedNanos = nowNanos;
    }
    lowestOffered = Math.min(lowestOffered, importance);
    if (importance > lowestOffered) {
      probe.importantArrived(nowNanos);
    }
    int limit = limit(size, importance);
    autoLimit = size.isAuto() ? limit : 0;
    if (inFlight < Math.max(opened, limit)) {
      return size.isAuto() && opened == 0 && batches.size() == 0 && probe.floor() == 0
          ? bandwidthDelay.nanosUntilProbed(inFlight, nowNanos - quietSinceNanos, nowNanos)
          : 0;
    }
    binding = true;
    waitedForJob = mayBeAtWork(size) && patience(size) < WindowSize.JOB_PATIENCE_NANOS;
    patienceNanos = waitedForJob ? WindowSize.JOB_PATIENCE_NANOS : patience(size);
    long stepNanos =
        waitedForJob
            ? JOB_STEP_NANOS
            : Math.max(
                Math.min(patienceNanos, SHORTEST_STEP_NANOS), patienceNanos / STEPS_PER_PATIENCE);
    long due = opened == 0 ? patienceNanos : stepNanos;
    long left = due - (nowNanos - quietSinceNanos);
    if (left > 0 || clogged) {
      return Math.min(left > 0 ? left : due, LONGEST_TIMER_NANOS);
    }
    open();
    return 0;
  }

  /**
   * Records a dispatch, after {@link #nanosUntilRoom}.
   *
   * @param inFlight how many were in flight before this one
   */
  public synchronized void sent(int inFlight, long nowNanos) {
    this.inFlight = inFlight + 1;
    quietSinceNanos = nowNanos;
    if (inFlight == 0) {
      probe.resumed(nowNanos - lastAcknowledgedNanos, nowNanos);
      lastAcknowledgedNanos = nowNanos; // Time with nothing in flight does not count as silence.
    }
    bandwidthDelay.sent(inFlight, nowNanos);
  }

  /** Whether acknowledgements are of any interest. Takes no lock. */
  public boolean isInUse() {
    return inUse || trips != null;
  }

  /**
   * The consumer's round-trip timer. From the first call on, it is told of every acknowledgement.
   */
  public RoundTripTimer trips() {
    RoundTripTimer known = trips;
    return known != null ? known : startTiming();
  }

  /** Hears that the consumer is done with some messages. */
  public void acknowledged(int count, LongSupplier clock) {
    RoundTripTimer timed = trips;
    if (timed != null) {
      timed.acknowledged(count, clock);
    }
    if (inUse && (unreported.addAndGet(count) >= HANDFUL || wideOpenBelow == 0)) {
      takeIn(clock.getAsLong());
    }
  }

  private synchronized RoundTripTimer startTiming() {
    RoundTripTimer known = trips;
    known = known != null ? known : new RoundTripTimer();
    trips = known;
    return known;
  }

  private synchronized void takeIn(long nowNanos) {
    int count = unreported.getAndSet(0);
    if (count == 0) {
      return;
    }
    long silence = nowNanos - lastAcknowledgedNanos;
    boolean stalled = opened > 0;
    if (stalled && waitedForJob) {
      probe.postpone(nowNanos);
      // The estimates go by the length of a silence, so the extra time that we took is left out.
      patienceNanos = WindowSize.AUTO_PATIENCE_NANOS;
      silence =
          patienceNanos
              + Math.max(0, silence - WindowSize.JOB_PATIENCE_NANOS)
                  / (JOB_STEP_NANOS / SHORTEST_STEP_NANOS);
    }
    boolean wasLate = batches.hadToBeWaitedFor();
    boolean wasPrompt = batches.isProvenPrompt();
    batches.acknowledged(count, inFlight, silence, stalled, binding, nowNanos);
    String name = queue;
    if (name != null
        && (wasLate != batches.hadToBeWaitedFor() || wasPrompt != batches.isProvenPrompt())) {
      batchingQueues.note(name, batches.hadToBeWaitedFor());
    }
    bandwidthDelay.acknowledged(count, stalled || batches.size() > 0, nowNanos);
    if (stalled) {
      probe.restart(nowNanos);
    }
    if (autoLimit > 0) {
      probe.acknowledged(count, silence, autoLimit, binding, batches.size() > 0, nowNanos);
    }
    // Our own waiting is left out, or each stall would lengthen the next.
    longSilenceNanos =
        Math.max(
            stalled ? silence - patienceNanos : silence,
            longSilenceNanos - Math.min(silence, longSilenceNanos) / SILENCES_REMEMBERED);
    inFlight = Math.max(0, inFlight - count);
    opened = 0;
    binding = false;

    quietSinceNanos = nowNanos;
    lastAcknowledgedNanos = nowNanos;
    int fast =
        batches.isProvenPrompt() && bandwidthDelay.messages() >= 2 * BandwidthDelayEstimator.FAST
            ? bandwidthDelay.withSlack()
            : 0;
    if (fast != wideOpenBelow) {
      wideOpenBelow = fast;
    }
  }

  /**
   * Hears that the consumer has nothing left to take, as some protocols say at the end of a
   * receive.
   */
  public synchronized void ranDry() {
    if (inUse && inFlight > 0) {
      open();
    }
  }

  private int limit(WindowSize size, int importance) {
    int batch = batches.size();
    if (!size.isAuto()) {
      return Math.max(size.messages, batch > 0 && batches.hadToBeWaitedFor() ? batch + 1 : 0);
    }
    int needed =
        batch > 0 && batches.hadToBeWaitedFor()
            ? Math.max(batch + SMALLEST, bandwidthDelay.messages())
            : Math.max(batch + SMALLEST, bandwidthDelay.withSlack());

    // The extra place decides between the queues of a wildcard consumer.
    return Math.max(needed, probe.floor()) + (outranksOthers(importance) ? 1 : 0);
  }

  /** Whether the consumer can also be sent messages of lower importance. */
  private boolean outranksOthers(int importance) {
    return importance > Integer.numberOfTrailingZeros(levelsMet);
  }

  /** Whether to take a silence for a long job, since nothing speaks for batches. */
  @SuppressWarnings("ReferenceEquality") // An equal size has a patience from the policy.
  private boolean mayBeAtWork(WindowSize size) {
    String name = queue;
    return size == WindowSize.AUTO
        && name != null
        && !batches.hadToBeWaitedFor()
        && (batches.isProvenPrompt() || !batchingQueues.contains(name));
  }

  private long patience(WindowSize size) {
    long proven =
        batches.isProvenPrompt() && size.patienceNanos >= WindowSize.AUTO_PATIENCE_NANOS
            ? PROVEN_PATIENCE_NANOS
            : 0;
    return Math.max(size.patienceNanos, Math.max(proven, SILENCES_PER_PATIENCE * longSilenceNanos));
  }

  private void open() {
    wideOpenBelow = 0;
    opened = Math.max(opened, inFlight + (inFlight + 1) / 2);
  }

  private synchronized void widen(
      PolicySnapshot snapshot, SortRequirements requirements, boolean mayDrop) {
    boolean fresh = metUnder != snapshot;
    int levels = (fresh ? 0 : levelsMet) | requirements.levels;
    differs =
        (differs && !fresh)
            || requirements.fair
            || requirements.isScheduled()
            || mayDrop
            || Integer.bitCount(levels) > 1;
    levelsMet = levels;
    lowestOffered = fresh ? Integer.MAX_VALUE : lowestOffered;
    metUnder = snapshot;
  }
}
