package sluice.policy.model;

import java.net.InetAddress;
import java.net.URI;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.ImmutableLists;
import sluice.policy.match.MatchContext;
import sluice.policy.match.When;
import sluice.spi.message.IpAddresses;

/**
 * The other brokers that the file names: under {@code peers}, or by their addresses in {@code
 * fleet.brokers}. A client that says it is a broker is believed if it is one of them. Immutable.
 */
public final class Peers {
  public static final Peers NONE = new Peers(Collections.emptyList(), null);

  private final List<When> named;
  private final Set<InetAddress> hosts = new HashSet<>();

  public Peers(List<When> named, @Nullable FleetSettings fleet) {
    this.named = ImmutableLists.copyOf(named);
    if (fleet != null) {
      fleet.brokers.values().forEach(broker -> broker.urls.forEach(this::addHostOf));
    }
  }

  boolean include(MatchContext context) {
    return hosts.contains(context.client.remote)
        || named.stream().anyMatch(when -> !when.bind(context).isEmpty());
  }

  /** No name is looked up, since that could block the broker's start. */
  private void addHostOf(URI url) {
    InetAddress host =
        url.getHost().equalsIgnoreCase("localhost")
            ? InetAddress.getLoopbackAddress()
            : IpAddresses.literalAddress(url.getHost());
    if (host != null) {
      hosts.add(host);
    }
  }
}
