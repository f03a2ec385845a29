package sluice.agent.predict.broker;

import static java.util.concurrent.TimeUnit.NANOSECONDS;

import org.jspecify.annotations.Nullable;
import sluice.enforcement.Delivery;
import sluice.enforcement.Waitlist;
import sluice.enforcement.drop.Waiting;
import sluice.enforcement.order.Rank;
import sluice.policy.match.Address;
import sluice.policy.match.Client;

/** A message in one backlog, as the gates and the sweeps see it. */
final class Entry implements Delivery, Waiting {
  final Message message;
  Rank rank;

  /** Those of the consumer that it is being offered to. */
  int inFlight;

  private final Backlog backlog;
  private final long stamp;
  private final long arrivedNanos;

  Entry(Backlog backlog, Message message, long stamp, Rank rank) {
    this.backlog = backlog;
    this.message = message;
    this.stamp = stamp;
    this.rank = rank;
    this.arrivedNanos = backlog.machine.clock.nowNanos();
  }

  @Override
  public Address address() {
    return backlog.address;
  }

  @Override
  public long stamp() {
    return stamp;
  }

  @Override
  public long storedAgeNanos() {
    return 0;
  }

  @Override
  public long waitedMicros() {
    return NANOSECONDS.toMicros(backlog.machine.clock.nowNanos() - arrivedNanos);
  }

  @Override
  public int backlog() {
    return backlog.size();
  }

  @Override
  public Waitlist waitlist() {
    return backlog.waitlist;
  }

  @Override
  public int inFlight(boolean auto) {
    return inFlight;
  }

  @Override
  public int unacknowledged() {
    return inFlight;
  }

  @Override
  public boolean isPinned() {
    return field("JMSXGroupID") != null;
  }

  @Override
  public String publisher() {
    return producer().key;
  }

  @Override
  public Object standing() {
    return rank.standing();
  }

  @Override
  public @Nullable Object field(String name) {
    return message.field(name);
  }

  @Override
  public long bodyBytes() {
    return message.bodyBytes();
  }

  @Override
  public long wireBytes() {
    return message.wireBytes();
  }

  @Override
  public int priority() {
    return message.priority();
  }

  @Override
  public boolean persistent() {
    return message.persistent();
  }

  @Override
  public Client producer() {
    return message.producer();
  }
}
