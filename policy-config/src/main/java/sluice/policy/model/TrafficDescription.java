package sluice.policy.model;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * One stream of similar messages in a simulated load, with its producers and consumers. It is an
 * entry of a load file's {@code classes}. Immutable.
 */
public final class TrafficDescription {
  public final String name;
  public final Address address;

  /** The messages a second from all its producers together. */
  public final double perSecond;

  /** Whether the gaps are even. If not, arrivals are a Poisson process. */
  public final boolean steady;

  public final MessageView message;
  public final long wireBytes;

  /** The properties whose values are random, each with its number of different values. */
  public final Map<String, Integer> keys;

  public final List<Client> producers;

  /** Consumers with the same key are one connection, even if different streams name them. */
  public final List<Client> consumers;

  /** The time that a consumer takes for one message. */
  public final long workNanos;

  public TrafficDescription(
      String name,
      Address address,
      double perSecond,
      boolean steady,
      MessageView message,
      long wireBytes,
      Map<String, Integer> keys,
      List<Client> producers,
      List<Client> consumers,
      long workNanos) {
    this.name = name;
    this.address = address;
    this.perSecond = perSecond;
    this.steady = steady;
    this.message = message;
    this.wireBytes = wireBytes;
    this.keys = Collections.unmodifiableMap(new LinkedHashMap<>(keys));
    this.producers = Collections.unmodifiableList(producers);
    this.consumers = Collections.unmodifiableList(consumers);
    this.workNanos = workNanos;
  }

  /** How many times each message is delivered. */
  public int fanOut() {
    return address.isQueue() ? 1 : consumers.size();
  }
}
