package sluice.spi.fleet;

import java.net.URI;
import java.util.Locale;

/** Names and compares the URLs of brokers' connectors. */
public final class BrokerUrls {
  private BrokerUrls() {}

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
