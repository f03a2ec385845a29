package sluice.policy.model;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

/** A policy's {@code window}: how many messages may be in flight to one consumer. */
public final class WindowSize {
  public static final long AUTO_PATIENCE_NANOS = MILLISECONDS.toNanos(200);
  public static final long FIXED_PATIENCE_NANOS = SECONDS.toNanos(10);

  /**
   * How long a queue's consumer may be at work, if no policy says: ten seconds and some to spare.
   */
  public static final long JOB_PATIENCE_NANOS = SECONDS.toNanos(11);

  public static final WindowSize OFF = new WindowSize(Integer.MAX_VALUE, 0);
  public static final WindowSize AUTO = new WindowSize(0, AUTO_PATIENCE_NANOS);

  /** The size, or 0 for {@code auto}: as many as keep the consumer busy. */
  public final int messages;

  /** How long a silent consumer is taken to be working, rather than waiting to fill a batch. */
  public final long patienceNanos;

  public WindowSize(int messages, long patienceNanos) {
    this.messages = messages;
    this.patienceNanos = patienceNanos;
  }

  public boolean isAuto() {
    return messages == 0;
  }

  public boolean isOff() {
    return messages == OFF.messages;
  }

  @Override
  public String toString() {
    return isOff() ? "off" : isAuto() ? "auto" : Integer.toString(messages);
  }
}
