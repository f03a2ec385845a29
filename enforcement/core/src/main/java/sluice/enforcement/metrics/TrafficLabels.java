package sluice.enforcement.metrics;

import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * The labels under which traffic is counted: role, direction, link, importance, client and address.
 * Immutable.
 */
public final class TrafficLabels {
  /** The link, or in brackets the capacity, that they go through. */
  public final String link;

  public final int importance;
  public final JvmRole side;

  /** Whether they go to a consumer. */
  public final boolean outward;

  public final Client client;
  public final Address address;

  public TrafficLabels(
      JvmRole side, boolean outward, String link, int importance, Client client, Address address) {
    this.side = side;
    this.outward = outward;
    this.link = link;
    this.importance = importance;
    this.client = client;
    this.address = address;
  }

  TimerKind waiting() {
    return outward ? TimerKind.WAITING : TimerKind.SENDING;
  }
}
