package sluice.enforcement;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.function.LongSupplier;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** The real enforcer on a fake clock, with a broker reduced to lists of waiting messages. */
final class Simulation {
  private record Event(long atNanos, long order, Runnable action) {}

  private final TreeSet<Event> events =
      new TreeSet<>(Comparator.comparingLong(Event::atNanos).thenComparingLong(Event::order));
  final List<Throwable> faults = new ArrayList<>();
  final Enforcer enforcer;
  LongSupplier wakeDelayNanos = () -> 100_000;
  int steps;
  PolicySnapshot file;
  private long nowNanos = Long.MAX_VALUE / 2;
  private long stepAtNanos = Long.MAX_VALUE;
  private long order;

  Simulation(String policy) {
    enforcer =
        new Enforcer(
            "node",
            () -> nowNanos,
            () -> stepAtNanos = nowNanos,
            work -> after(wakeDelayNanos.getAsLong(), work),
            (where, fault) -> faults.add(fault));
    load(policy);
  }

  void load(String policy) {
    file = PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(policy.getBytes(UTF_8)));
    enforcer.apply(file);
  }

  long nowNanos() {
    return nowNanos;
  }

  void after(long delayNanos, Runnable action) {
    events.add(new Event(nowNanos + delayNanos, order++, action));
  }

  void every(long periodMillis, Runnable action) {
    after(
        MILLISECONDS.toNanos(periodMillis),
        () -> {
          action.run();
          every(periodMillis, action);
        });
  }

  /** Lets time pass while nothing runs, as on a busy machine. */
  void stallMillis(long millis) {
    nowNanos += MILLISECONDS.toNanos(millis);
  }

  void runMillis(long millis) {
    long end = nowNanos + MILLISECONDS.toNanos(millis);
    while (true) {
      long eventAt = events.isEmpty() ? Long.MAX_VALUE : events.first().atNanos();
      if (Math.min(eventAt, stepAtNanos) > end) {
        nowNanos = end;
        return;
      }
      nowNanos = Math.max(nowNanos, Math.min(eventAt, stepAtNanos));
      if (stepAtNanos <= eventAt) {
        stepAtNanos = Long.MAX_VALUE;
        steps++;
        long sleep = enforcer.step();
        stepAtNanos = Math.min(stepAtNanos, sleep == Long.MAX_VALUE ? sleep : nowNanos + sleep);
      } else {
        events.pollFirst().action().run();
      }
    }
  }

  /** A consumer of the destination, whose user and client id are the given name. */
  Subscriber subscribe(String name, String destination) {
    return new Subscriber(new Client.Builder(name).user(name).build(), destination);
  }

  final class Subscriber {
    private final Deque<Sent> waiting = new ArrayDeque<>();
    private final Address address;
    private final Random random = new Random(1);
    final ConsumerGate gate;
    final List<Double> waitsMillis = new ArrayList<>();
    IntFunction<Integer> endlessSizes;
    boolean paused;
    boolean keepsTurns;
    long bytes;
    int messages;

    private Subscriber(Client client, String destination) {
      address = Address.of(Address.Kind.TOPIC, destination);
      gate =
          new RegisteredConsumer(enforcer, client, Operation.SUBSCRIBE)
              .newGate(
                  new SerialDispatchTrigger(enforcer, this::dispatch),
                  () -> keepsTurns,
                  waiting::size);
    }

    Subscriber send(int size) {
      return send(size, Map.of());
    }

    Subscriber send(int size, Map<String, Object> properties) {
      waiting.add(new Sent(size, properties, nowNanos));
      dispatch();
      return this;
    }

    /** A backlog that never runs out. */
    Subscriber flood(int size) {
      endlessSizes = n -> size;
      return send(size);
    }

    Subscriber flood(int smallest, int largest) {
      endlessSizes = n -> random.nextInt(smallest, largest);
      return send(smallest);
    }

    void discardWaiting() {
      waiting.clear();
    }

    int pending() {
      return waiting.size();
    }

    boolean dispatch() {
      while (!paused && !waiting.isEmpty() && gate.admit(address, waiting.peek())) {
        Sent sent = waiting.remove();
        bytes += sent.size;
        messages++;
        if (endlessSizes == null) {
          waitsMillis.add(sent.waitedMicros() / 1000.0);
        } else {
          waiting.add(new Sent(endlessSizes.apply(messages), Map.of(), nowNanos));
        }
      }
      return false;
    }

    private final class Sent implements OutboundMessage {
      final int size;
      final Map<String, Object> properties;
      final long sentNanos;

      Sent(int size, Map<String, Object> properties, long sentNanos) {
        this.size = size;
        this.properties = properties;
        this.sentNanos = sentNanos;
      }

      @Override
      public long wireBytes() {
        return size;
      }

      @Override
      public int backlog() {
        return endlessSizes != null ? 1_000_000 : waiting.size();
      }

      @Override
      public long waitedMicros() {
        return (nowNanos - sentNanos) / 1000;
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
        return properties.get(name);
      }
    }
  }
}
