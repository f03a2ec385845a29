package sluice.spi.inspect;

import org.jspecify.annotations.Nullable;
import sluice.spi.message.Client;

/** One consumer of a queue or subscription at one moment. Immutable. */
public final class InspectedConsumer {
  /** The same from one inspection to the next. */
  public final String id;

  public final Client client;

  /** The client's own port; 0 if it has none. */
  public final int remotePort;

  /** Empty if it takes any message. */
  public final String selector;

  public final int unacknowledged;

  /** How many messages it has acknowledged so far. */
  public final long acknowledged;

  /**
   * Describes a consumer.
   *
   * @param remoteAddress the broker's text for the client's end, which ends with its port
   */
  public InspectedConsumer(
      String id,
      Client client,
      @Nullable String remoteAddress,
      @Nullable String selector,
      int unacknowledged,
      long acknowledged) {
    this.id = id;
    this.client = client;
    String port =
        remoteAddress == null ? "" : remoteAddress.substring(remoteAddress.lastIndexOf(':') + 1);
    this.remotePort = port.matches("\\d{1,5}") ? Integer.parseInt(port) : 0;
    this.selector = selector == null ? "" : selector;
    this.unacknowledged = unacknowledged;
    this.acknowledged = acknowledged;
  }
}
