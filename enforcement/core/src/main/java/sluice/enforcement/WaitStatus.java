package sluice.enforcement;

import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.metrics.JvmRole;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Describes one wait at one moment, for reports: messages that wait for a consumer, or a producer
 * or thread that is held back.
 */
public final class WaitStatus {
  public final JvmRole side;

  /** Whether it is on the way to a consumer. */
  public final boolean outward;

  public final Client client;
  public final Address address;

  /** The name of the client's link; empty if it is on none. */
  public final String link;

  /** The policies of the next message; none if Sluice has seen no message there yet. */
  public final List<String> policies;

  public final long messages;

  /** The same object for consumers that take from one queue. */
  public final Object queue;

  /** How long the message at the gate has waited; 0 if there is none. */
  public final long waitedNanos;

  /** What it waits for, in words. */
  public final String reason;

  /** Whether it waits for a link or a capacity. */
  public final boolean forCapacity;

  private Unacknowledged unacknowledged = Unacknowledged.NONE;

  WaitStatus(
      Classifier classifier,
      @Nullable TrafficClass trafficClass,
      long messages,
      Object queue,
      long waitedNanos,
      String reason) {
    this(classifier, trafficClass, messages, queue, waitedNanos, reason, false);
  }

  WaitStatus(
      Classifier classifier,
      @Nullable TrafficClass trafficClass,
      long messages,
      Object queue,
      long waitedNanos,
      String reason,
      boolean forCapacity) {
    this.forCapacity = forCapacity;
    this.side = classifier.point.side;
    this.outward = classifier.point.outward;
    this.client = classifier.client();
    this.address = classifier.address;
    this.link = classifier.linkName();
    this.policies = trafficClass == null ? Collections.emptyList() : trafficClass.policyNames();

    this.messages = messages;
    this.queue = queue;
    this.waitedNanos = waitedNanos;
    this.reason = reason;
  }

  /** What the consumer has been sent and has not acknowledged. */
  public Unacknowledged unacknowledged() {
    return unacknowledged;
  }

  WaitStatus with(Unacknowledged atConsumer) {
    unacknowledged = atConsumer;
    return this;
  }

  /** A gate that can say what waits at it. */
  interface Source {
    /** Any thread may ask, with no lock held. Null if nothing waits. */
    @Nullable WaitStatus waitStatus();
  }
}
