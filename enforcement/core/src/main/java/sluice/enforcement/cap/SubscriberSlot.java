package sluice.enforcement.cap;

import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.Set;
import sluice.policy.match.ImmutableLists;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** One subscriber's registration under the subscriber caps. */
public final class SubscriberSlot {
  final Client client;
  final List<Address> addresses;

  /** The counts that it is in, by cap. The registry's lock guards them. */
  Map<CapCounter, Set<String>> counts = Collections.emptyMap();

  private final SubscriberRegistry subscribers;

  SubscriberSlot(SubscriberRegistry subscribers, Client client, List<Address> addresses) {
    this.subscribers = subscribers;
    this.client = client;
    this.addresses = ImmutableLists.copyOf(addresses);
  }

  /** Frees the slot. Further calls do nothing. */
  public void leave() {
    subscribers.remove(this);
  }
}
