package sluice.enforcement;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.dispatch.Settlement;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.SortKey;
import sluice.spi.order.SortOrder;

/** A scheduled queue and its workers, on a {@link Simulation}'s clock. */
final class SimulatedQueue {
  static final int ATTEMPTS = 6;

  final List<Job> dispatched = new ArrayList<>();
  final List<Job> started = new ArrayList<>();
  final List<Job> done = new ArrayList<>();
  final List<Job> dead = new ArrayList<>();
  final List<Worker> workers = new ArrayList<>();
  final QueueScheduler<Job> scheduler;
  Predicate<Job> fails = job -> false;

  private final Simulation simulation;
  private final Address address;
  private final PolicyQueueSorter sorter;
  private final DispatchTrigger trigger;
  private final Deliveries deliveries;
  private final Set<Job> waiting = new LinkedHashSet<>();
  private SortOrder sortedFor;
  private int sent;
  private int turn;

  SimulatedQueue(Simulation simulation, String name) {
    this.simulation = simulation;
    address = Address.of(Address.Kind.QUEUE, name);
    sorter = new PolicyQueueSorter(simulation.enforcer, address, false);
    trigger = new SerialDispatchTrigger(simulation.enforcer, this::dispatch);
    scheduler = sorter.newScheduler(trigger);
    deliveries = simulation.enforcer.settlements.newDeliveries();
  }

  /** Sends jobs of that length, with properties as names and values in turn. */
  SimulatedQueue send(int count, long millis, String... properties) {
    for (int i = 0; i < count; i++) {
      sortIfDue();
      Job job = new Job(millis, properties);
      waiting.add(job);
      schedule(job);
    }
    dispatch();
    return this;
  }

  /** Sends a short job that the broker takes to have waited that long already. */
  void sendAged(long millis) {
    Job job = new Job(1);
    job.arrivedNanos -= MILLISECONDS.toNanos(millis);
    waiting.add(job);
    schedule(job);
    dispatch();
  }

  SimulatedQueue withWorkers(int count) {
    for (int i = 0; i < count; i++) {
      addWorker(1, job -> true);
    }
    return this;
  }

  Worker addWorker(int batch, Predicate<Job> selector) {
    Worker worker = new Worker(batch, selector);
    workers.add(worker);
    dispatch();
    return worker;
  }

  int size() {
    return waiting.size();
  }

  List<Job> doneWith(String value) {
    return done.stream().filter(job -> job.properties.containsValue(value)).toList();
  }

  private void sortIfDue() {
    if (sortedFor != sorter.sortOrder()) {
      sortedFor = sorter.sortOrder();
      scheduler.startOver(waiting.stream().map(job -> job.entry).toList());
      workers.forEach(worker -> worker.selection.reset());
      waiting.stream().sorted(Comparator.comparingInt(job -> job.number)).forEach(this::schedule);
    }
  }

  private void schedule(Job job) {
    SortKey key = sorter.sortKeyOf(address, job, job.properties.get("JMSXGroupID"));
    job.entry =
        job.cameBack
            ? scheduler.addReturned(key, job, job.ageNanos(), job.number, job.failures)
            : scheduler.add(key, job, job.ageNanos());
  }

  private boolean dispatch() {
    sortIfDue();
    for (int idle = 0; idle < workers.size(); ) {
      idle = workers.get(turn++ % workers.size()).takesNext() ? 0 : idle + 1;
    }
    return false;
  }

  final class Worker {
    final Deque<Job> prefetched = new ArrayDeque<>();
    long busyMillis;

    private final int batch;
    private final Predicate<Job> selector;
    private final RegisteredConsumer consumer;
    private final ConsumerGate gate;
    private final QueueScheduler.Selection<Job> selection = scheduler.newSelection();
    private final List<Job> unacknowledged = new ArrayList<>();
    private boolean works;

    private Worker(int batch, Predicate<Job> selector) {
      this.batch = batch;
      this.selector = selector;
      consumer =
          new RegisteredConsumer(
              simulation.enforcer,
              new Client.Builder("worker " + workers.size()).build(),
              Operation.SUBSCRIBE);
      gate = consumer.newGate(trigger, () -> false, waiting::size);
      gate.takesFrom(() -> scheduler);
      gate.prepare(address);
    }

    /** Makes it like another broker's consumer that acknowledges by the megabyte. */
    void acknowledgeLate() {
      gate.ignoreAcknowledgements();
    }

    private boolean takesNext() {
      QueueScheduler.Entry<Job> best;
      while ((best = selection.next()) != null && !selector.test(best.message())) {
        selection.passOver();
      }
      if (best == null || prefetched.size() >= 1000) {
        return false;
      }
      Job job = best.message();
      job.worker = this;
      if (!gate.admit(address, job)) {
        return false;
      }
      scheduler.remove(best);
      waiting.remove(job);
      prefetched.add(job);
      dispatched.add(job);
      work();
      return true;
    }

    private void work() {
      if (works || prefetched.isEmpty()) {
        return;
      }
      works = true;
      Job job = prefetched.peek();
      job.startsMillis.add(job.waitedMicros() / 1000);
      job.startedNanos = simulation.nowNanos();
      started.add(job);
      simulation.after(
          MILLISECONDS.toNanos(job.millis),
          () -> {
            works = false;
            busyMillis += job.millis;
            job.endedNanos = simulation.nowNanos();
            unacknowledged.add(prefetched.remove());
            if (unacknowledged.size() == batch) {
              commit();
            }
            work();
          });
    }

    void commit() {
      consumer.consumed(unacknowledged.size());
      unacknowledged.forEach(this::settle);
      unacknowledged.clear();
      dispatch();
    }

    private void settle(Job job) {
      boolean failed = fails.test(job);
      if (failed && deliveries.fail(job.id(), ++job.failures, job.failures >= ATTEMPTS)) {
        job.failures = Math.max(1, job.failures - 1);
      }
      if (failed && job.failures < ATTEMPTS) {
        sortIfDue();
        job.cameBack = true;
        waiting.add(job);
        schedule(job);
      } else {
        (failed ? dead : done).add(job);
      }
      deliveries.take(job.id()).settle(failed ? Settlement.FAILED : Settlement.ACKNOWLEDGED);
    }
  }

  final class Job implements OutboundMessage {
    final int number = ++sent;
    final long millis;
    final Map<String, String> properties = new HashMap<>();

    /** How long after its arrival each attempt began. */
    final List<Long> startsMillis = new ArrayList<>();

    long startedNanos;
    long endedNanos;

    private long arrivedNanos = simulation.nowNanos();
    private QueueScheduler.Entry<Job> entry;
    private Worker worker;
    private boolean cameBack;
    private int failures;

    private Job(long millis, String... namesAndValues) {
      this.millis = millis;
      for (int i = 0; i < namesAndValues.length; i += 2) {
        properties.put(namesAndValues[i], namesAndValues[i + 1]);
      }
    }

    long waitMillis() {
      return startsMillis.get(0);
    }

    @Override
    public Object field(String name) {
      return name.equals("JMSXDeliveryCount") ? (Object) (failures + 1) : properties.get(name);
    }

    @Override
    public long bodyBytes() {
      return Long.parseLong(properties.getOrDefault("bytes", "100"));
    }

    @Override
    public long wireBytes() {
      return bodyBytes();
    }

    @Override
    public int priority() {
      return 4;
    }

    @Override
    public boolean persistent() {
      return true;
    }

    @Override
    public Client producer() {
      return Client.UNKNOWN;
    }

    @Override
    public int backlog() {
      return waiting.size();
    }

    @Override
    public long waitedMicros() {
      return (simulation.nowNanos() - arrivedNanos) / 1000;
    }

    @Override
    public int inFlight(boolean auto) {
      return worker.prefetched.size() + worker.unacknowledged.size();
    }

    @Override
    public long stamp() {
      return number;
    }

    @Override
    public Deliveries deliveries() {
      return deliveries;
    }

    @Override
    public QueueScheduler.Entry<Job> scheduled() {
      return entry;
    }

    @Override
    public String toString() {
      return number + " " + properties;
    }
  }
}
