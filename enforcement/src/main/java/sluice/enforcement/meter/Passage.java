package sluice.enforcement.meter;

import sluice.policy.match.Address;
import sluice.policy.match.Client;

/** Where messages pass, and as what. Immutable. */
public final class Passage {
  /** The link, or in brackets the capacity, that they go through. */
  public final String pipe;

  public final int importance;
  public final Side side;

  /** Whether they go to a consumer. */
  public final boolean outward;

  public final Client client;
  public final Address address;

  public Passage(
      Side side, boolean outward, String pipe, int importance, Client client, Address address) {
    this.side = side;
    this.outward = outward;
    this.pipe = pipe;
    this.importance = importance;
    this.client = client;
    this.address = address;
  }

  Timing waiting() {
    return outward ? Timing.WAITING : Timing.SENDING;
  }
}
