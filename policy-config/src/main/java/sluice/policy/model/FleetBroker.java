package sluice.policy.model;

import java.net.URI;
import java.util.List;
import java.util.Locale;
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

  /**
   * The name of the URL's transport, which is the same for schemes that look the same on the wire.
   */
  public static String transportOf(URI url) {
    String scheme = String.valueOf(url.getScheme()).toLowerCase(Locale.ROOT);
    return scheme.endsWith("ssl") ? "ssl" : scheme.matches("(auto\\+)?nio|auto") ? "tcp" : scheme;
  }

  /** Whether two URLs name the same connector, whatever their options. */
  public static boolean isSame(URI one, URI other) {
    return one.getPort() == other.getPort()
        && String.valueOf(one.getHost()).equalsIgnoreCase(other.getHost())
        && transportOf(one).equals(transportOf(other));
  }

  /** The URL without its options, which may hold a password. */
  public static String describe(URI url) {
    return url.getScheme() + "://" + url.getHost() + ":" + url.getPort();
  }
}
