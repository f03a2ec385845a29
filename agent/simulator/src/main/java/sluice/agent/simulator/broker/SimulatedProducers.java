package sluice.agent.simulator.broker;

import static java.util.stream.Collectors.toList;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.SplittableRandom;
import sluice.enforcement.PolicyProducerGate;
import sluice.policy.model.TrafficDescription;
import sluice.spi.ingress.MemoryGauge;
import sluice.spi.message.Client;

/**
 * The simulated producers of one class of traffic. Messages fall due on schedule, even while their
 * producer is held back.
 */
final class SimulatedProducers {

  private final SimulatedAgent agent;
  private final TrafficStatistics statistics;
  private final TrafficDescription traffic;
  private final List<SimulatedQueue> queues;
  private final SplittableRandom random;
  private final List<Producer> producers;
  private final double meanGapNanos;
  private double dueNanos;
  private int made;

  SimulatedProducers(
      SimulatedAgent agent,
      TrafficStatistics statistics,
      List<SimulatedQueue> queues,
      SplittableRandom random) {
    this.agent = agent;
    this.statistics = statistics;
    this.traffic = statistics.traffic;
    this.queues = queues;
    this.random = random;
    this.producers = traffic.producers.stream().map(Producer::new).collect(toList());
    this.meanGapNanos = 1e9 / (traffic.perSecond * statistics.load);
  }

  void start() {
    makeAfter(traffic.steady ? random.nextDouble() : randomGaps());
  }

  private void makeAfter(double gaps) {
    dueNanos += gaps * meanGapNanos;
    agent.clock.after((long) dueNanos - agent.clock.nowNanos(), this::make);
  }

  private void make() {
    Producer producer = producers.get(made++ % producers.size());
    statistics.offered();
    producer.due.add(
        new SimulatedMessage(statistics, producer.client, random, agent.clock.nowNanos()));
    producer.send();
    makeAfter(traffic.steady ? 1 : randomGaps());
  }

  private double randomGaps() {
    return -Math.log(1 - random.nextDouble());
  }

  private final class Producer {
    final Client client;
    final Deque<SimulatedMessage> due = new ArrayDeque<>();
    private final PolicyProducerGate gate;
    private boolean held;

    Producer(Client client) {
      this.client = client;
      this.gate = new PolicyProducerGate(agent.enforcer, client);
    }

    void send() {
      while (!held && !due.isEmpty()) {
        SimulatedMessage message = due.remove();
        held = !gate.offer(traffic.address, message, MemoryGauge.UNLIMITED);
        queues.forEach(queue -> queue.add(message));
        if (held) {
          gate.whenPaid(this::resume);
        }
      }
    }

    private void resume() {
      held = false;
      send();
    }
  }
}
