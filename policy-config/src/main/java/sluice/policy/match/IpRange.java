package sluice.policy.match;

import java.math.BigInteger;
import java.net.InetAddress;
import sluice.spi.message.IpAddresses;

/** An IP address or CIDR range. Never asks DNS. */
public final class IpRange {
  private final String text;
  private final byte[] base;
  private final int prefixBits;

  private IpRange(String text, byte[] base, int prefixBits) {
    this.text = text;
    this.base = base;
    this.prefixBits = prefixBits;
  }

  /** Reads {@code 192.0.2.7}, {@code 192.0.2.0/24} or their IPv6 forms. */
  public static IpRange parse(String text) {
    int slash = text.indexOf('/');
    InetAddress address = IpAddresses.literalAddress(slash < 0 ? text : text.substring(0, slash));
    if (address == null) {
      throw new IllegalArgumentException(
          "write an IP address or a range such as 192.0.2.0/24, not a host name");
    }
    int bits = address.getAddress().length * 8;
    String prefix = slash < 0 ? String.valueOf(bits) : text.substring(slash + 1);
    if (!prefix.matches("\\d{1,3}") || Integer.parseInt(prefix) > bits) {
      throw new IllegalArgumentException("the prefix length after the slash is 0 to " + bits);
    }
    return new IpRange(text, address.getAddress(), Integer.parseInt(prefix));
  }

  boolean contains(InetAddress address) {
    byte[] other = address.getAddress();
    if (other.length != base.length) {
      return false;
    }
    int hostBits = base.length * 8 - prefixBits;
    return new BigInteger(1, base)
        .shiftRight(hostBits)
        .equals(new BigInteger(1, other).shiftRight(hostBits));
  }

  @Override
  public String toString() {
    return text;
  }
}
