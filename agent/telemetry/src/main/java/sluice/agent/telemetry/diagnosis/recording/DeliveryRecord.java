package sluice.agent.telemetry.diagnosis.recording;

import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** The deliveries of one queue, or of one session from one queue, during a recording. */
public final class DeliveryRecord {
  /** Those of the first delivery. */
  public final Client consumer;

  public final Address address;

  private long dispatched;
  private long bytes;
  private int highestDeliveryCount;
  private long acknowledged;
  private long failed;
  private long failedAgainAtConsumer;
  private long workNanos;
  private long atConsumerNanos;
  private long failedWorkNanos;
  private long longestTotalNanos;

  DeliveryRecord(Client consumer, Address address) {
    this.consumer = consumer;
    this.address = address;
  }

  void noteDispatch(long size, int deliveryCount) {
    dispatched++;
    bytes += size;
    highestDeliveryCount = Math.max(highestDeliveryCount, deliveryCount);
  }

  void noteAcknowledgement(long work, long atConsumer, long totalNanos, boolean isFirstAttempt) {
    atConsumerNanos += atConsumer;
    acknowledged++;
    workNanos += work;
    if (isFirstAttempt) {
      longestTotalNanos = Math.max(longestTotalNanos, totalNanos);
    }
  }

  void noteFailure(long work, boolean hadFailedAtConsumer) {
    failed++;
    failedAgainAtConsumer += hadFailedAtConsumer ? 1 : 0;
    failedWorkNanos += work;
  }

  public long dispatched() {
    return dispatched;
  }

  public long bytes() {
    return bytes;
  }

  public double meanBytes() {
    return (double) bytes / Math.max(1, dispatched);
  }

  /** The highest JMSXDeliveryCount that a message was sent with. */
  public int highestDeliveryCount() {
    return highestDeliveryCount;
  }

  public long acknowledged() {
    return acknowledged;
  }

  /** Failed deliveries, without those that a closing consumer gave back unread. */
  public long failed() {
    return failed;
  }

  /** Failures of messages that the client had tried before, and had not given back. */
  public long failedAgainAtConsumer() {
    return failedAgainAtConsumer;
  }

  /** How long a consumer worked on a message that it acknowledged. */
  public double meanWorkSeconds() {
    return workNanos / 1e9 / Math.max(1, acknowledged);
  }

  /** From dispatch to acknowledgement. */
  public double meanAtConsumerSeconds() {
    return atConsumerNanos / 1e9 / Math.max(1, acknowledged);
  }

  public double meanFailedWorkSeconds() {
    return failedWorkNanos / 1e9 / Math.max(1, failed);
  }

  /** The longest time from arrival to acknowledgement of a message that never failed. */
  public double longestTotalSeconds() {
    return longestTotalNanos / 1e9;
  }
}
