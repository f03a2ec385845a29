package sluice.controller.loop;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import sluice.enforcement.EnforcementLog;
import sluice.enforcement.Enforcer;
import sluice.enforcement.RegisteredConsumer;
import sluice.enforcement.SerialDispatchTrigger;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * The real enforcer and loops on a fake clock, with first-in, first-out links between them and
 * their consumers.
 */
final class Plant {
  private record Event(long atNanos, long order, Runnable action) {}

  final Enforcer enforcer;
  final List<Adjustment> decisions = new ArrayList<>();
  final List<Throwable> faults = new ArrayList<>();
  final Link link = new Link();
  int regulatorSteps;
  Consumer<Adjustment> listener = decisions::add;

  private final TreeSet<Event> events =
      new TreeSet<>(Comparator.comparingLong(Event::atNanos).thenComparingLong(Event::order));
  final Random random = new Random(7);
  private final Stepper scheduler = new Stepper();
  private final Stepper regulator = new Stepper();
  private long nowNanos = Long.MAX_VALUE / 2;
  private long order;

  Plant(String policy) {
    EnforcementLog noted = (where, fault) -> faults.add(fault);
    enforcer =
        new Enforcer("", () -> nowNanos, scheduler::signal, work -> after(0.0001, work), noted);
    ControlLoopRunner loops =
        ControlLoopRunner.ofTraffic(
            enforcer, () -> now -> 0, decision -> listener.accept(decision), noted);
    scheduler.step = enforcer::step;
    regulator.step =
        () -> {
          regulatorSteps++;
          return loops.step();
        };
    enforcer.trafficSignal.wakes(regulator::signal);
    load(policy);
  }

  void load(String policy) {
    enforcer.apply(
        PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(policy.getBytes(UTF_8))));
    regulator.signal();
  }

  void run(double seconds) {
    long end = nowNanos + (long) (seconds * 1e9);
    while (!events.isEmpty() && events.first().atNanos() <= end) {
      Event next = events.pollFirst();
      nowNanos = next.atNanos();
      next.action().run();
    }
    nowNanos = end;
  }

  Subscriber subscribe(String user, String topic) {
    return new Subscriber(user, topic);
  }

  private void after(double seconds, Runnable action) {
    at(nowNanos + (long) (seconds * 1e9), action);
  }

  private void at(long nanos, Runnable action) {
    events.add(new Event(nanos, order++, action));
  }

  /** As a thread that repeats a step. */
  private final class Stepper {
    LongSupplier step;
    private long version;

    void signal() {
      sleep(0);
    }

    private void sleep(long nanos) {
      long own = ++version;
      at(
          nowNanos + nanos,
          () -> {
            if (own == version) {
              long next = step.getAsLong();
              if (own == version && next != Long.MAX_VALUE) {
                sleep(next);
              }
            }
          });
    }
  }

  static final class Link {
    double rate = 1e6;
    double roundTrip = 0.001;

    /** The mean of a random delay on each acknowledgement. */
    double noise = 0.0005;

    /** What a shaper passes at once after it has been idle. */
    double burstBytes;

    /** So many more acknowledgements come up to 40 ms late, as from JVMs that have just started. */
    int coldAcknowledgements;

    private long busyUntilNanos;
  }

  final class Subscriber {
    private final Deque<Message> waiting = new ArrayDeque<>();
    private final List<Double> latencies = new ArrayList<>();
    private final ManagedConsumer managed;
    private final Address address;
    private final ConsumerGate gate;
    Link link = Plant.this.link;
    double work;
    int batch = 1;
    boolean acknowledges = true;
    boolean publishing = true;
    private long bytes;
    private int inFlight;
    private int taken;
    private long doneNanos;
    private long heardNanos;

    private Subscriber(String user, String topic) {
      address = Address.of(Address.Kind.TOPIC, topic);
      managed =
          new RegisteredConsumer(
              enforcer, new Client.Builder(user).user(user).build(), Operation.SUBSCRIBE);
      gate =
          managed.newGate(
              new SerialDispatchTrigger(enforcer, this::dispatch), () -> false, waiting::size);
    }

    Subscriber offered(double perSecond, int size) {
      after(
          1 / perSecond,
          () -> {
            if (publishing) {
              offerOne(size);
              offered(perSecond, size);
            }
          });
      return this;
    }

    void offerOne(int size) {
      waiting.add(new Message(size, nowNanos));
      dispatch();
    }

    /** What is under way is still acknowledged. */
    void leave() {
      publishing = false;
      waiting.clear();
    }

    /** Those that came since the last call. */
    long takeBytes() {
      long since = bytes;
      bytes = 0;
      return since;
    }

    /** The same for their latencies, in seconds. */
    List<Double> takeLatencies() {
      List<Double> since = List.copyOf(latencies);
      latencies.clear();
      return since;
    }

    private boolean dispatch() {
      while (!waiting.isEmpty() && inFlight < 1000 && gate.admit(address, waiting.peek())) {
        carry(waiting.remove());
      }
      return false;
    }

    private void carry(Message message) {
      inFlight += acknowledges ? 1 : 0;
      link.busyUntilNanos =
          Math.max(nowNanos - (long) (1e9 * link.burstBytes / link.rate), link.busyUntilNanos)
              + (long) (1e9 * message.size / link.rate);
      doneNanos =
          Math.max(
                  doneNanos,
                  Math.max(nowNanos, link.busyUntilNanos) + (long) (0.5e9 * link.roundTrip))
              + (long) (1e9 * work);
      at(
          doneNanos,
          () -> {
            bytes += message.size;
            latencies.add((double) (nowNanos - message.dueNanos) / 1e9);
            if (acknowledges && ++taken % batch == 0) {
              double cold = link.coldAcknowledgements-- > 0 ? 0.04 * random.nextDouble() : 0;
              double back = link.roundTrip / 2 + cold + link.noise * random.nextExponential();
              heardNanos = Math.max(heardNanos, nowNanos + (long) (1e9 * back));
              at(
                  heardNanos,
                  () -> {
                    managed.consumed(batch);
                    inFlight -= batch;
                    dispatch();
                  });
            }
          });
    }

    private final class Message implements OutboundMessage {
      final int size;
      final long dueNanos;

      Message(int size, long dueNanos) {
        this.size = size;
        this.dueNanos = dueNanos;
      }

      @Override
      public long wireBytes() {
        return size;
      }

      @Override
      public int backlog() {
        return waiting.size();
      }

      @Override
      public long waitedMicros() {
        return (nowNanos - dueNanos) / 1000;
      }

      @Override
      public int unacknowledged() {
        return acknowledges ? inFlight : NO_WINDOW;
      }

      @Override
      public long bodyBytes() {
        return size;
      }

      @Override
      public int priority() {
        return 4;
      }

      @Override
      public boolean persistent() {
        return false;
      }

      @Override
      public Client producer() {
        return Client.UNKNOWN;
      }

      @Override
      public Object field(String name) {
        return null;
      }
    }
  }
}
