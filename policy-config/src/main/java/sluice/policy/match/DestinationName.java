package sluice.policy.match;

import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;

/** One of the names under which a policy can match an address. Immutable. */
final class DestinationName {
  final String text;

  /** The queue of this address that the message is in; null if this is that queue's own name. */
  final @Nullable String queue;

  final boolean isReserved;

  private final Address.Kind kind;

  private DestinationName(
      String text, Address.Kind kind, @Nullable String queue, boolean isReserved) {
    this.text = text;
    this.kind = kind;
    this.queue = queue;
    this.isReserved = isReserved;
  }

  /** Where it was sent, the consumer's queue and the source of a divert, each in all spellings. */
  static List<DestinationName> of(Address address) {
    List<DestinationName> names = new ArrayList<>(2);
    String queue = address.consumerQueue;
    add(names, address, address.name, address.kind, queue == null ? address.name : queue);
    if (queue != null) {
      add(names, address, queue, Address.Kind.QUEUE, null);
    }
    if (address.origin != null) {
      add(names, address, address.origin.name, address.origin.kind, null);
    }
    return names;
  }

  boolean canBe(Address.Kind wanted) {
    return wanted == Address.Kind.EITHER || kind == Address.Kind.EITHER || kind == wanted;
  }

  private static void add(
      List<DestinationName> names,
      Address address,
      String name,
      Address.Kind kind,
      @Nullable String queue) {
    names.add(new DestinationName(name, kind, queue, address.reserved));
    String configured = Address.configuredName(name);
    if (configured != null) {
      names.add(new DestinationName(configured, kind, queue, address.reserved));
    }

    // Artemis keeps a STOMP prefix as a part of the name, unless its acceptor knows the prefix.
    Address.Kind prefixed = ClientName.kindOf(name);
    String bare = prefixed == Address.Kind.EITHER ? name : ClientName.withoutPrefix(name);
    Address.Kind bareKind = prefixed == Address.Kind.EITHER ? kind : prefixed;
    if (prefixed != Address.Kind.EITHER) {
      names.add(new DestinationName(bare, bareKind, queue, address.reserved));
    }
    String standard = address.syntax.standard(bare);
    if (!standard.equals(bare)) {
      names.add(new DestinationName(standard, bareKind, queue, address.reserved));
    }
  }
}
