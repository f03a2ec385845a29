package sluice.enforcement.feedback;

/**
 * What acknowledgements have shown about a bottleneck since its rate was last set. Times are in
 * seconds, and rates in bytes a second.
 */
public final class DeliveryRateSample {
  /** The time since its first traffic was seen. */
  public double age;

  /** Whether something had to wait at the rate limiter. */
  public boolean limited;

  /** Whether {@code fit} chose less than the best version. */
  public boolean unmetDemand;

  /** Whether anything was sent lately whose acknowledgement can be timed. */
  public boolean timed;

  /** Whether all that was sent has been acknowledged. */
  public boolean empty;

  public int samples;

  /**
   * Whether all samples are of one consumer, whose own backlog looks like a queue at the
   * bottleneck.
   */
  public boolean lone;

  /** From the sending of the first sample to that of the last. */
  public double span;

  /** The least time that any sample spent behind other traffic. */
  public double queue;

  /** The same among the last two. */
  public double lateQueue;

  /**
   * Whether the last waited longer than the one before. After a pause of a host, it is the reverse.
   */
  public boolean rising;

  /** The last sample's round trip, without its queueing delay. */
  public double roundTrip;

  /** A rate that some single message has proved. */
  public double proven;

  /** The size of all samples together. */
  public double sampledBytes;

  // Since the bottleneck was last empty: the bytes, and how long they took to leave and to arrive.
  public double bytes;
  public double leaving;
  public double arriving;

  // What the acknowledgements of earlier rounds' messages have shown during this one.
  public boolean earlierLone;
  public double earlierQueue;
  public double earlierBytes;
  public double earlierSeconds;

  public double sendRate() {
    return bytes / leaving;
  }

  /** The bottleneck's own rate, if it had a queue throughout. */
  public double deliveryRate() {
    return bytes / arriving;
  }

  /** Whether the send rate and the delivery rate are known. */
  public boolean hasRates() {
    return bytes > 0 && leaving > 0 && arriving > 0;
  }

  DeliveryRateSample copy() {
    DeliveryRateSample copy = new DeliveryRateSample();
    copy.samples = samples;
    copy.lone = lone;
    copy.span = span;
    copy.queue = queue;
    copy.lateQueue = lateQueue;
    copy.rising = rising;
    copy.earlierLone = earlierLone;
    copy.roundTrip = roundTrip;
    copy.proven = proven;
    copy.sampledBytes = sampledBytes;
    copy.bytes = bytes;
    copy.leaving = leaving;
    copy.arriving = arriving;
    copy.earlierQueue = earlierQueue;
    copy.earlierBytes = earlierBytes;
    copy.earlierSeconds = earlierSeconds;
    return copy;
  }
}
