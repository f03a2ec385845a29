package sluice.controller.fleet;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import sluice.testkit.BrokerUnderTest;
import sluice.testkit.MessageContent;

/** A consumer of the queue {@code jobs} at one member, which works on one job at a time. */
final class SimulatedWorker {
  record Job(long startNanos, String tenant) {}

  final List<Job> begun = new ArrayList<>();

  /** The tenant whose job it is working on; null while it is idle. */
  String busyWith;

  private final SimulatedFleet fleet;
  private final SimulatedFleet.Member member;
  private final long workNanos;
  private final BrokerUnderTest.TestConsumer consumer;
  private long doneNanos;

  SimulatedWorker(SimulatedFleet fleet, SimulatedFleet.Member member, int workMillis) {
    this.fleet = fleet;
    this.member = member;
    workNanos = MILLISECONDS.toNanos(workMillis);
    consumer = unchecked(() -> member.broker.subscribe("jobs"));
    Runnable others = fleet.eachStep;
    fleet.eachStep =
        () -> {
          others.run();
          unchecked(this::step);
        };
  }

  SimulatedWorker send(String tenant, int jobs) {
    for (int i = 0; i < jobs; i++) {
      unchecked(
          () -> {
            member.broker.send("jobs", new MessageContent("job").with("tenant", tenant));
            return null;
          });
    }
    return this;
  }

  void leave() {
    doneNanos = Long.MAX_VALUE;
    unchecked(
        () -> {
          consumer.close();
          return null;
        });
  }

  private Void step() throws Exception {
    while (fleet.nowNanos >= doneNanos) {
      if (busyWith != null) {
        busyWith = null;
        consumer.commit();
      }
      MessageContent job = consumer.poll();
      if (job == null) {
        break;
      }
      busyWith = job.properties.get("tenant");
      begun.add(new Job(fleet.nowNanos, busyWith));
      doneNanos = fleet.nowNanos + workNanos;
    }
    return null;
  }

  private static <T> T unchecked(Callable<T> work) {
    try {
      return work.call();
    } catch (Exception e) {
      throw new AssertionError(e);
    }
  }
}
