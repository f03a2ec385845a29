package sluice.agent.simulator.broker;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import sluice.policy.model.TrafficDescription;
import sluice.spi.ingress.InboundMessage;
import sluice.spi.message.Client;

/** A simulated message, as its producer sent it. */
final class SimulatedMessage implements InboundMessage {
  final TrafficStatistics statistics;
  final TrafficDescription traffic;
  final long dueNanos;
  private final Client producer;
  private final Map<String, Integer> keys;

  SimulatedMessage(
      TrafficStatistics statistics, Client producer, SplittableRandom random, long dueNanos) {
    this.statistics = statistics;
    this.traffic = statistics.traffic;
    this.producer = producer;
    this.dueNanos = dueNanos;
    this.keys = traffic.keys.isEmpty() ? Collections.emptyMap() : new HashMap<>(2);
    traffic.keys.forEach((name, count) -> keys.put(name, 1 + random.nextInt(count)));
  }

  @Override
  public @Nullable Object field(String name) {
    Integer key = keys.get(name);
    return key != null ? key : traffic.message.field(name);
  }

  @Override
  public long bodyBytes() {
    return traffic.message.bodyBytes();
  }

  @Override
  public long wireBytes() {
    return traffic.wireBytes;
  }

  @Override
  public int priority() {
    return traffic.message.priority();
  }

  @Override
  public boolean persistent() {
    return traffic.message.persistent();
  }

  @Override
  public Client producer() {
    return producer;
  }

  @Override
  public boolean continuesTransaction() {
    return false;
  }
}
