package sluice.policy.model;

import java.net.InetAddress;
import java.net.URI;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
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

  /** For each address in {@code fleet.brokers}, the names of the brokers there. */
  private final Map<InetAddress, Set<String>> hosts = new HashMap<>();

  public Peers(List<When> named, @Nullable FleetSettings fleet) {
    this.named = ImmutableLists.copyOf(named);
    if (fleet != null) {
      fleet.brokers.forEach((name, broker) -> broker.urls.forEach(url -> addHostOf(name, url)));
    }
  }

  /** This broker's own address does not count, since applications often run beside a broker. */
  boolean include(MatchContext context, String node) {
    return hosts.getOrDefault(context.client.remote, Collections.emptySet()).stream()
            .anyMatch(name -> !name.equals(node))
        || named.stream().anyMatch(when -> !when.bind(context).isEmpty());
  }

  /** No name is looked up, since that could block the broker's start. */
  private void addHostOf(String broker, URI url) {
    InetAddress host =
        url.getHost().equalsIgnoreCase("localhost")
            ? InetAddress.getLoopbackAddress()
            : IpAddresses.literalAddress(url.getHost());
    if (host != null) {
      hosts.computeIfAbsent(host, unused -> new HashSet<>()).add(broker);
    }
  }
}
