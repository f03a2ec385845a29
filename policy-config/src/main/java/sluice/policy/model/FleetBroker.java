package sluice.policy.model;

import java.net.URI;
import java.util.List;
import sluice.policy.match.ImmutableLists;

/**
 * An entry of {@code fleet.brokers}: a broker's name and the addresses of its connectors.
 * Immutable.
 */
public final class FleetBroker {
  public final String name;

  /** Its connectors, the preferred one first. Nothing is ever sent to another address. */
  public final List<URI> urls;

  /**
   * Whether it is held in reserve, for the clients of an overloaded or drained broker and for
   * subscribers over a cap.
   */
  public final boolean standby;

  public FleetBroker(String name, List<URI> urls, boolean standby) {
    this.name = name;
    this.urls = ImmutableLists.copyOf(urls);
    this.standby = standby;
  }
}
