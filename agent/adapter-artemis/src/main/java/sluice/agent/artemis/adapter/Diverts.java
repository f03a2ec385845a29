package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.WildcardConfiguration;
import org.apache.activemq.artemis.core.postoffice.Binding;
import org.apache.activemq.artemis.core.postoffice.impl.AddressImpl;
import org.apache.activemq.artemis.core.postoffice.impl.DivertBinding;
import org.apache.activemq.artemis.core.postoffice.impl.PostOfficeImpl;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.impl.AddressInfo;
import org.apache.activemq.artemis.utils.CompositeAddress;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Address;

/**
 * Finds the address that a diverted message was sent to. A divert writes that into the same headers
 * as a move, an expiry or a dead letter does, and only a divert's are trusted.
 */
public final class Diverts {
  private Diverts() {}

  /** Notes that any such headers came from a client. The copy that a divert makes has no note. */
  public static void distrustHeaders(Message message) {
    if (message.getBrokerProperty(Message.HDR_ORIGINAL_QUEUE) != null) {
      message.setUserContext(Diverts.class, true);
    }
  }

  /** The name of the divert or queue that the message last left, if any. */
  static @Nullable Object previousBindingOf(Message message) {
    Object name = message.getBrokerProperty(Message.HDR_ORIGINAL_QUEUE);
    return name == null || message.getUserContext(Diverts.class) != null ? null : name;
  }

  /**
   * Returns the address {@code from}, or null unless the binding is a divert of this broker that
   * leads from there to {@code to}.
   */
  static @Nullable Address originOf(
      ActiveMQServer server, Object binding, Object from, SimpleString to) {
    // The post office's own look-up takes its lock, which comes before a queue's.
    Binding found =
        ((PostOfficeImpl) server.getPostOffice())
            .getAddressManager()
            .getBinding(new SimpleString(binding.toString()));
    if (!(found instanceof DivertBinding)
        || !leadsTo(String.valueOf(((DivertBinding) found).getDivert().getForwardAddress()), to)) {
      return null;
    }

    SimpleString name = new SimpleString(CompositeAddress.extractAddressName(from.toString()));
    WildcardConfiguration wildcards = server.getConfiguration().getWildcardConfiguration();
    if (!new AddressImpl(name, wildcards).matches(new AddressImpl(found.getAddress(), wildcards))) {
      return null;
    }

    AddressInfo info = server.getAddressInfo(name);
    return Address.of(
        info == null || info.getRoutingTypes().size() != 1
            ? Address.Kind.EITHER
            : info.getRoutingType() == RoutingType.ANYCAST
                ? Address.Kind.QUEUE
                : Address.Kind.TOPIC,
        name.toString());
  }

  /** Whether a divert in the broker's configuration leads to the address. */
  static boolean isTarget(ActiveMQServer server, SimpleString address) {
    return server.getConfiguration().getDivertConfigurations().stream()
        .anyMatch(divert -> leadsTo(String.valueOf(divert.getForwardingAddress()), address));
  }

  private static boolean leadsTo(String forwardingAddresses, SimpleString address) {
    String wanted = CompositeAddress.extractAddressName(address.toString());
    for (String each : forwardingAddresses.split(",", -1)) {
      if (CompositeAddress.extractAddressName(each.trim()).equals(wanted)) {
        return true;
      }
    }
    return false;
  }
}
