package sluice.spi.ingress;

import sluice.spi.host.Log;

/**
 * How fast a broker reads the socket of a paused producer.
 *
 * <p>A JMS client that closes waits 15 s for the broker, and what is still in its own send buffer
 * after that is lost. So a paused socket is always read fast enough to empty that buffer. The bytes
 * wait in memory, up to a bound. Past it they <em>overflow</em>: the oldest go on to the broker,
 * and are not charged to any limit.
 */
public final class PausedReadRate {
  /**
   * Linux reopens a full TCP window in large steps, so up to 256 KiB must be read before a client's
   * send buffer of 128 KiB is empty. This rate takes 8 s for that, which leaves time for a busy
   * broker.
   */
  public static final int BYTES_PER_SECOND = 32 * 1024;

  private PausedReadRate() {}

  /** Says once, in the log and in {@code status}, that a producer is read faster than its limit. */
  public static void reportOverflow(Log log) {
    log.leftAlone(
        "unread sends",
        "a producer that does not wait for answers is so far ahead of its limit that it now gets "
            + BYTES_PER_SECOND / 1024
            + " KiB a second; reading less could lose its messages when it closes");
  }
}
