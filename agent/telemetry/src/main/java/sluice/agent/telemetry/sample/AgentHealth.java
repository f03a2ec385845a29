package sluice.agent.telemetry.sample;

import static java.util.concurrent.TimeUnit.MINUTES;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.text.NumberFormats;
import sluice.controller.loop.Adjustment;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.OverrideRequest;

/**
 * Records whether Sluice works in this JVM, with its faults, reloads and control decisions. Its
 * lock is innermost.
 */
public final class AgentHealth {
  private static final int MARKS_KEPT = 200;
  private static final int DECISIONS_KEPT = 1000;
  private static final int LONGEST_TEXT = 2000;

  /** A fault lets one message or one place pass, so it fails a health check only for a while. */
  private static final long FAULT_COUNTS_NANOS = MINUTES.toNanos(1);

  private final LongSupplier clock;
  private final Set<String> hookedBrokers = new LinkedHashSet<>();
  private final Map<String, JvmRole> providers = new LinkedHashMap<>();
  private final Set<String> unmanaged = new LinkedHashSet<>();
  private final Set<String> leftAlone = new LinkedHashSet<>();
  private final Map<String, String> troubles = new TreeMap<>();
  private final Deque<Row> marks = new ArrayDeque<>();
  private final Deque<Row> decisions = new ArrayDeque<>();

  /** The errors that are not mended yet, by their source; the latest is last. */
  private final Map<String, String> errors = new LinkedHashMap<>();

  private final AtomicLong faults = new AtomicLong();
  private volatile long lastFaultNanos;
  private volatile Runnable onChange = () -> {};
  private volatile List<Row> fleet = Collections.emptyList();
  private volatile List<Row> overrides = Collections.emptyList();
  private volatile Function<OverrideRequest, String> overrideHandler = request -> "";
  private volatile Supplier<Collection<String>> idleSettings = Collections::emptyList;
  private volatile Supplier<String> build = () -> "";
  private List<String> unsupported = Collections.emptyList();
  private String file = "";
  private String checksum = "";
  private String release = "";
  private @Nullable PolicySnapshot inForce;
  private long loadedMillis;
  private String rejection = "";
  private String lastFault = "";

  private String schedulerFault = "";
  private long schedulerFaults;
  private long marked;
  private long decided;

  /**
   * Starts with no provider and no policy.
   *
   * @param clock monotonic nanoseconds
   */
  public AgentHealth(LongSupplier clock) {
    this.clock = clock;
  }

  /** Sets the listener that is told of a new provider, policy or signal; it must not block. */
  public void watch(Runnable listener) {
    onChange = listener;
  }

  /**
   * Notes that a broker's classes are hooked. It need not have started, since its command-line tool
   * loads them too.
   */
  public synchronized void brokerHooked(String name) {
    hookedBrokers.add(name);
  }

  /** After an attach, a hooked broker is taken to have started. */
  public synchronized void attached() {
    hookedBrokers.forEach(name -> started(JvmRole.BROKER, name));
  }

  public synchronized void started(JvmRole side, String provider) {
    providers.put(provider, side);
    onChange.run();
  }

  /** Records why some provider cannot be governed. */
  public synchronized void unmanaged(String reason) {
    unmanaged.add(reason);
    noteError("unmanaged", reason);
  }

  /** Records a sentence about traffic that Sluice does not sort or pace, since that is not safe. */
  public synchronized void leftAlone(String sentence) {
    leftAlone.add(sentence);
  }

  /** Replaces the sentences about settings of the file that a broker lacks. */
  public synchronized void unsupported(List<String> sentences) {
    unsupported = new ArrayList<>(sentences);
  }

  /** No policy is in force until one is loaded from that file. */
  public synchronized void follows(String path) {
    file = path;
    inForce = null;
    checksum = "";
    rejection = "";
    errors.remove("file");
  }

  /** Records Sluice's own version, and what gives the checksum of its jar. */
  public synchronized void runs(String version, Supplier<String> checksumOfJar) {
    release = version;
    build = checksumOfJar;
  }

  /** Sets what finds the settings that do nothing here. It is asked with no lock held. */
  public void findsIdleSettings(Supplier<Collection<String>> finder) {
    idleSettings = finder;
  }

  /** Sets what carries out a request that comes over JMX. */
  public void takesOverrides(Function<OverrideRequest, String> handler) {
    overrideHandler = handler;
  }

  /** Carries out a request that came over JMX, and returns the answer. */
  public String override(OverrideRequest request) {
    return overrideHandler.apply(request);
  }

  /** Sets the rows of the pauses and overrides in force. */
  public void showOverrides(List<Row> rows) {
    overrides = rows;
  }

  public List<Row> overrides() {
    return overrides;
  }

  /** Records the checksum of the files of the policy in force. */
  public synchronized void noteChecksum(String ofFiles) {
    checksum = ofFiles;
  }

  public synchronized void loaded(PolicySnapshot snapshot, String inWords) {
    inForce = snapshot;
    loadedMillis = System.currentTimeMillis();
    rejection = "";
    errors.remove("file");
    mark("reload", inWords);
    onChange.run();
  }

  public synchronized void rejected(String problem) {
    rejection = problem;
    noteError("file", problem);
    mark("rejected", problem);
  }

  /** Counts a fault. It takes no lock, since every message may meet the same one. */
  public void countFault() {
    lastFaultNanos = clock.getAsLong();
    faults.incrementAndGet();
  }

  public synchronized void describeFault(String inWords) {
    lastFault = inWords;
    noteError("fault", inWords);
    mark("fault", inWords);
  }

  /** It fails a health check for as long as the scheduler is down. */
  public synchronized void schedulerFailed(String inWords) {
    schedulerFaults++;
    schedulerFault = inWords;
    noteError("scheduler", inWords);
    mark("fault", inWords);
  }

  public synchronized void schedulerRestarted(String inWords) {
    errors.remove("scheduler");
    mark("restart", inWords);
  }

  /**
   * Records what keeps an exporter, or the fleet, from working; null once it works. Returns true if
   * the problem has just begun or ended.
   */
  public synchronized boolean trouble(String exporter, @Nullable String inWords) {
    return inWords == null
        ? troubles.remove(exporter) != null
        : troubles.put(exporter, inWords) == null;
  }

  public synchronized void mark(String type, String text) {
    if (marks.size() == MARKS_KEPT) {
      marks.removeFirst();
    }
    marks.add(
        new Row(RowKind.MARK)
            .put("number", ++marked)
            .put("at", System.currentTimeMillis())
            .put("type", type)
            .put("text", text.substring(0, Math.min(text.length(), LONGEST_TEXT))));
  }

  /**
   * Records a control loop's decision. A signal is also recorded as an event, and is told to the
   * listener.
   */
  public synchronized void decided(Adjustment adjustment) {
    if (decisions.size() == DECISIONS_KEPT) {
      decisions.removeFirst();
    }
    decisions.add(
        new Row(RowKind.DECISION)
            .put("number", ++decided)
            .put("at", System.currentTimeMillis())
            .put("type", adjustment.type.key)
            .put("name", adjustment.subject)
            .put("value", NumberFormats.number(adjustment.value))
            .put("text", adjustment.reason)
            .put(
                "inputs",
                adjustment.inputs.entrySet().stream()
                    .map(input -> input.getKey() + " " + NumberFormats.number(input.getValue()))
                    .collect(Collectors.joining(", "))));
    if (adjustment.type.isSignal()) {
      mark(adjustment.type.key, adjustment.reason);
      onChange.run();
    }
  }

  /** Sets the rows that describe what this agent knows of its fleet now. */
  public void showFleet(List<Row> rows) {
    fleet = rows;
  }

  List<Row> fleet() {
    return fleet;
  }

  /** The latest, oldest first. */
  public synchronized List<Row> decisions() {
    return new ArrayList<>(decisions);
  }

  /** The last good version of the file, even if a fault has since opened the gates. */
  public synchronized PolicySnapshot policy() {
    return inForce == null ? PolicySnapshot.OFF : inForce;
  }

  public synchronized Set<JvmRole> sides() {
    return new TreeSet<>(providers.values());
  }

  /** This agent as a member of a fleet, with the first reason why it is not working. */
  public synchronized Row member(String name, boolean schedulerFailed) {
    Sample own = new Sample(0, 0, 0);
    describeState(own, schedulerFailed);
    Row problem = own.one(RowKind.PROBLEM);
    return new Row(RowKind.MEMBER)
        .put("name", name)
        .put("release", release)
        .put("policy", checksum)
        .put("problem", problem.is("fatal") ? problem.text("text") : null);
  }

  void describe(Sample sample, boolean schedulerFailed) {
    describeState(sample, schedulerFailed);
    sample.one(RowKind.STATUS).put("build", build.get());
    sample.rows.addAll(overrides);
    idleSettings.get().forEach(text -> sample.add(RowKind.NOTICE).put("text", text));
  }

  private void noteError(String source, String inWords) {
    errors.remove(source);
    errors.put(source, inWords);
  }

  private synchronized void describeState(Sample sample, boolean schedulerFailed) {
    providers.forEach(
        (name, side) -> sample.add(RowKind.PROVIDER).put("side", side).put("name", name));
    List<String> fatal = new ArrayList<>(unmanaged);
    List<String> lesser = new ArrayList<>(troubles.values());
    if (providers.isEmpty()) {
      fatal.add("no broker has started, and no JMS call has been seen");
    }
    if (inForce == null) {
      fatal.add("no policy is in force" + (rejection.isEmpty() ? "" : ": " + rejection));
    } else if (!rejection.isEmpty()) {
      lesser.add("the file was rejected, and the last good policy is in force: " + rejection);
    }
    if (schedulerFailed) {
      fatal.add(schedulerFault.isEmpty() ? "the scheduler has failed" : schedulerFault);
    } else if (schedulerFaults > 0) {
      lesser.add(
          "the scheduler was restarted after "
              + (schedulerFaults == 1 ? "a fault" : schedulerFaults + " faults")
              + ", and the policy is in force again");
    }
    if (faults.get() > 0) {
      (clock.getAsLong() - lastFaultNanos < FAULT_COUNTS_NANOS ? fatal : lesser)
          .add(lastFault.isEmpty() ? "a fault let traffic pass unmanaged" : lastFault);
    }
    fatal.forEach(text -> sample.add(RowKind.PROBLEM).put("fatal", true).put("text", text));
    lesser.forEach(text -> sample.add(RowKind.PROBLEM).put("text", text));
    unsupported.forEach(text -> sample.add(RowKind.EXEMPTION).put("text", text));
    leftAlone.forEach(text -> sample.add(RowKind.EXEMPTION).put("text", text));
    Row status =
        sample
            .add(RowKind.STATUS)
            .put("working", fatal.isEmpty())
            .put("file", file)
            .put("rejected", !rejection.isEmpty())
            .put("faults", faults.get() + schedulerFaults)
            .put("last-error", errors.values().stream().reduce("", (earlier, later) -> later))
            .put("release", release);
    if (inForce != null) {
      status
          .put("mode", inForce.mode)
          .put("summary", inForce.summary())
          .put("loaded", loadedMillis);
    }
    sample.rows.addAll(marks);
  }
}
