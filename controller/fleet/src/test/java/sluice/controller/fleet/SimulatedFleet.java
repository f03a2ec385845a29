package sluice.controller.fleet;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.lang.reflect.Proxy;
import java.nio.file.Path;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.function.Predicate;
import sluice.controller.broker.AdapterServices;
import sluice.controller.broker.BrokerController;
import sluice.controller.control.ControlMessage;
import sluice.enforcement.Enforcer;
import sluice.enforcement.pipeline.Pipeline;
import sluice.enforcement.thread.Timers;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.parser.FileContent;
import sluice.policy.parser.PolicyReader;
import sluice.spi.fleet.ManagedBridge;
import sluice.spi.fleet.ManagedBroker;
import sluice.spi.fleet.ManagedClient;
import sluice.spi.fleet.QueueLoad;
import sluice.spi.host.AgentServices;
import sluice.spi.host.Log;
import sluice.testkit.FakeBroker;

/**
 * Real fleet members, each with a real enforcer in a fake broker, on a fake clock. A control
 * message takes one step of 5 ms.
 */
final class SimulatedFleet {
  static final int STEP_MILLIS = 5;

  final PolicySnapshot file;
  final Map<String, Member> members = new LinkedHashMap<>();

  /** Asked for each message and addressee. */
  Predicate<ControlMessage> lost = message -> false;

  /** Whether the brokers' states are delivered. Their bytes are counted in any case. */
  boolean deliversStates = true;

  /** Runs after each step. */
  Runnable eachStep = () -> {};

  final List<ControlMessage> carried = new ArrayList<>();
  long nowNanos;
  private final Deque<Runnable> nextStep = new ArrayDeque<>();
  private final Random phases = new Random(19);

  SimulatedFleet(String yaml, List<String> names) {
    file = PolicyReader.read(Path.of("qos.yaml"), path -> FileContent.of(yaml.getBytes(UTF_8)));
    names.forEach(this::start);
  }

  /** So many brokers, named b0, b1 and so on. */
  static SimulatedFleet ofBrokers(int count, String policies) {
    List<String> names = new ArrayList<>();
    StringBuilder yaml = new StringBuilder(policies + "\nfleet:\n  brokers:\n");
    for (int i = 0; i < count; i++) {
      names.add("b" + i);
      yaml.append("    b%d: tcp://192.0.2.1:%d%n".formatted(i, 1000 + i));
    }
    return new SimulatedFleet(yaml.toString(), names);
  }

  /** Starts a member, in place of any that had the name. */
  Member start(String name) {
    Member member = new Member(name);
    members.put(name, member);
    return member;
  }

  Member member(int number) {
    return members.get("b" + number);
  }

  void pass(double seconds) {
    for (long left = Math.round(seconds * 1000 / STEP_MILLIS); left > 0; left--) {
      nowNanos += MILLISECONDS.toNanos(STEP_MILLIS);
      for (int due = nextStep.size(); due > 0; due--) {
        nextStep.remove().run();
      }
      members.values().forEach(Member::step);
      eachStep.run();
    }
  }

  private void carry(Member from, ControlMessage message) {
    String text = message.toString();
    boolean isState = message.to.equals(ControlMessage.BROKERS);
    (isState ? from.stateBytes : from.otherBytes)[0] += text.length();
    for (Member to : isState ? members.values() : List.of(members.get(message.to))) {
      if (to != from) {
        (isState ? to.stateBytes : to.otherBytes)[1] += text.length();
        if ((deliversStates || !isState) && !lost.test(addressed(message, to.name))) {
          nextStep.add(() -> to.receive(text));
        }
      }
    }
    if (!isState && members.size() < 10) {
      carried.add(message);
    }
  }

  private static ControlMessage addressed(ControlMessage message, String to) {
    return new ControlMessage(
        message.fleet,
        message.from,
        to,
        message.run,
        message.atMillis,
        message.number,
        message.records);
  }

  private static <T> T unused(Class<T> type) {
    return type.cast(
        Proxy.newProxyInstance(
            type.getClassLoader(),
            new Class<?>[] {type},
            (proxy, method, arguments) -> {
              throw new AssertionError(method + List.of(arguments).toString());
            }));
  }

  final class Member implements ManagedBroker {
    final String name;
    final Enforcer enforcer;
    final FleetMember fleet;
    final FakeBroker broker;

    /** Sent and received, of the brokers' states and of all other control messages. */
    final long[] stateBytes = new long[2];

    final long[] otherBytes = new long[2];

    /** What it tells other brokers of any queue. */
    long backlog;

    long arrivals;
    QueueLoad.Workers workers = QueueLoad.Workers.TAKE_ANY;

    private final BrokerController controller =
        new BrokerController(this, new AdapterServices(null));
    private final Deque<Runnable> wakes = new ArrayDeque<>();
    private final long startNanos = nowNanos + MILLISECONDS.toNanos(phases.nextInt(1000));
    private long fleetDueNanos;

    private Member(String name) {
      this.name = name;
      enforcer =
          new Enforcer(
              name,
              () -> nowNanos,
              () -> {},
              wakes::add,
              (where, fault) -> {
                throw new AssertionError(where, fault);
              });
      enforcer.apply(file);
      enforcer.onFleetDemand(() -> fleetDueNanos = nowNanos);
      fleet =
          new FleetMember(
              name, enforcer, now -> 0, message -> carry(this, message), Runnable::run, any -> {});
      broker =
          new FakeBroker(
              new Pipeline(
                  enforcer, null, new Timers(), unused(Log.class), unused(AgentServices.class)),
              () -> nowNanos);
    }

    void receive(String text) {
      fleet.receive(text);
      fleetDueNanos = nowNanos;
    }

    private void step() {
      while (nowNanos >= fleetDueNanos && nowNanos >= startNanos) {
        fleetDueNanos =
            nowNanos
                + fleet.step(
                    file, file.fleet, file.fleet.brokers.containsKey(name) ? controller : null);
      }
      enforcer.step();
      while (!wakes.isEmpty()) {
        wakes.remove().run();
        enforcer.step();
      }
    }

    @Override
    public boolean isRunning() {
      return true;
    }

    @Override
    public String id() {
      return name;
    }

    @Override
    public List<ManagedClient> clients() {
      return List.of();
    }

    @Override
    public List<ManagedBridge> bridges() {
      return List.of();
    }

    @Override
    public ManagedClient refused(Object connection, Object subscription) {
      return null;
    }

    @Override
    public QueueLoad loadOf(String queue) {
      return new QueueLoad(backlog, arrivals, workers);
    }

    @Override
    public void close() {}
  }
}
