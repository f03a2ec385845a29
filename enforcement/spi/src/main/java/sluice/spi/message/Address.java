package sluice.spi.message;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Where a message was sent, and the queue that a consumer takes it from. Immutable. */
public final class Address {
  /** The kind of destination that the message was sent to. */
  public enum Kind {
    QUEUE,
    TOPIC,
    /** Not known, so it matches as both a queue and a topic. */
    EITHER
  }

  /** Begins the name of every fleet's control topic. */
  public static final String FLEET_TOPICS = "Sluice.Fleet.";

  // WildFly puts these before the names in its configuration.
  private static final String QUEUE_PREFIX = "jms.queue.";
  private static final String TOPIC_PREFIX = "jms.topic.";

  public final String name;
  public final Kind kind;
  public final @Nullable String consumerQueue;

  /** Where the producer sent it, if the broker then diverted it to {@link #name}. */
  public final @Nullable Address origin;

  public final boolean temporary;
  public final boolean reserved;

  /** How the broker spells its names. */
  public final NameSyntax syntax;

  private Address(
      String name,
      Kind kind,
      @Nullable String consumerQueue,
      @Nullable Address origin,
      boolean temporary,
      boolean reserved,
      NameSyntax syntax) {
    this.syntax = syntax;
    this.origin = origin;
    this.name = name;
    this.kind = kind;
    this.consumerQueue = consumerQueue;
    this.temporary = temporary;
    this.reserved = reserved;
  }

  public static Address of(Kind kind, String name) {
    // Brokers' default names for dead letters, expiry, advisories and management.
    boolean reserved =
        name.startsWith("ActiveMQ.")
            || name.equals("activemq.management")
            || name.equals("activemq.notifications")
            || name.equals("DLQ")
            || name.equals("ExpiryQueue")
            || name.equals(QUEUE_PREFIX + "DLQ")
            || name.equals(QUEUE_PREFIX + "ExpiryQueue");
    return new Address(name, kind, null, null, false, reserved, NameSyntax.STANDARD);
  }

  /**
   * The name that an application server's configuration gives the destination, such as {@code jobs}
   * for {@code jms.queue.jobs}. Null if that is the name itself.
   */
  public static @Nullable String configuredName(String name) {
    return name.startsWith(QUEUE_PREFIX) || name.startsWith(TOPIC_PREFIX)
        ? name.substring(QUEUE_PREFIX.length())
        : null;
  }

  /** The same message, delivered through a queue of another name, as with a virtual topic. */
  public Address through(String queue) {
    return new Address(name, kind, queue, origin, temporary, reserved, syntax);
  }

  /** The same message, which a divert brought here. Policies match both names. */
  public Address divertedFrom(Address sentTo) {
    return new Address(name, kind, consumerQueue, sentTo, temporary, reserved, syntax);
  }

  /** The same address in a broker that spells its names that way. */
  public Address in(NameSyntax spelling) {
    return new Address(name, kind, consumerQueue, origin, temporary, reserved, spelling);
  }

  public boolean isQueue() {
    return kind == Kind.QUEUE;
  }

  /** Whether it is taken from a queue of another name. */
  public boolean isIndirect() {
    return consumerQueue != null;
  }

  public boolean isTemporary() {
    return temporary;
  }

  /** Whether it is equal to what {@link #of} returns for this kind and name. */
  public boolean isPlain(Kind kind, String name) {
    return this.kind == kind
        && consumerQueue == null
        && origin == null
        && !temporary
        && this.name.equals(name);
  }

  /** Whether it is one of the broker's own destinations, such as a dead-letter queue. */
  public boolean isReserved() {
    return reserved;
  }

  public Address asTemporary() {
    return new Address(name, kind, consumerQueue, origin, true, reserved, syntax);
  }

  /** A copy marked as one of the broker's own destinations, which only an exact name matches. */
  public Address asReserved() {
    return new Address(name, kind, consumerQueue, origin, temporary, true, syntax);
  }

  @Override
  public boolean equals(@Nullable Object other) {
    if (other == this) {
      return true;
    }
    if (!(other instanceof Address)) {
      return false;
    }
    Address that = (Address) other;
    return name.equals(that.name)
        && kind == that.kind
        && Objects.equals(consumerQueue, that.consumerQueue)
        && Objects.equals(origin, that.origin)
        && temporary == that.temporary
        && reserved == that.reserved
        && syntax.equals(that.syntax);
  }

  @Override
  public int hashCode() {
    return name.hashCode();
  }
}
