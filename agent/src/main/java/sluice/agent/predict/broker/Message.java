package sluice.agent.predict.broker;

import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.SplittableRandom;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.Publication;
import sluice.policy.match.Client;
import sluice.policy.model.Traffic;

/** A simulated message, as its producer sent it. */
final class Message implements Publication {
  final Score score;
  final Traffic traffic;
  final long dueNanos;
  private final Client producer;
  private final Map<String, Integer> keys;

  Message(Score score, Client producer, SplittableRandom random, long dueNanos) {
    this.score = score;
    this.traffic = score.traffic;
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
