package sluice.spi.message;

import java.net.InetAddress;
import java.net.UnknownHostException;
import org.jspecify.annotations.Nullable;

/** Reads IP addresses from text. Never asks DNS. */
public final class IpAddresses {
  private IpAddresses() {}

  /** The address that the text spells, or null if it is anything else, such as a host name. */
  public static @Nullable InetAddress literalAddress(String text) {
    String bare = text.replaceAll("^\\[|%.*|\\]$", "");
    String octet = "(25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
    try {
      if (bare.matches(octet + "(\\." + octet + "){3}")) {
        return InetAddress.getAllByName(bare)[0];
      }
      // Brackets make the JDK refuse a bad IPv6 literal rather than look it up.
      return bare.contains(":") ? InetAddress.getAllByName("[" + bare + "]")[0] : null;
    } catch (UnknownHostException e) {
      return null;
    }
  }

  /**
   * The address in a provider's {@code [scheme://][name/]address:port}; IPv6 may lack its brackets.
   */
  public static @Nullable InetAddress hostOf(@Nullable String endpoint) {
    return endpoint == null
        ? null
        : literalAddress(endpoint.replaceFirst("^.*/", "").replaceFirst(":\\d+(@\\d+)?$", ""));
  }
}
