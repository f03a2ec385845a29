package sluice.testbed.host;

import static java.util.Objects.requireNonNull;

import java.util.Arrays;
import org.apache.activemq.artemis.api.core.Interceptor;
import org.apache.activemq.artemis.core.config.BridgeConfiguration;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.NullResponseMessage_V2;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;

/** The calls of a host whose names or types differ between releases of Artemis. */
final class ArtemisReleases {
  private ArtemisReleases() {}

  /** True from 2.28 on. */
  static boolean havePageLimits() {
    return Arrays.stream(PagingStore.class.getMethods())
        .anyMatch(method -> method.getName().equals("isPageFull"));
  }

  @SuppressWarnings({"deprecation", "removal"}) // Old releases have only this spelling.
  static void addSettings(Configuration broker, String match, AddressSettings settings) {
    broker.addAddressesSetting(match, settings);
  }

  /** The method's result used to be an {@code int}. */
  static long pageCountOf(PagingStore store) throws ReflectiveOperationException {
    return ((Number) requireNonNull(PagingStore.class.getMethod("getNumberOfPages").invoke(store)))
        .longValue();
  }

  /**
   * Lets the newest CORE client, which the tests use, work with an old release. Those that pool
   * their empty responses can answer a call with a used one, whose correlation id they have set to
   * 0. Old clients ignore that id, but new ones wait for a response without it.
   */
  static void correctPooledResponses(ActiveMQServer broker) {
    if (broker.getVersion().getFullVersion().matches("2\\.(1[89]|2[0-8])\\..*")) {
      Interceptor correction =
          (packet, connection) -> {
            if (packet instanceof NullResponseMessage_V2 && packet.getCorrelationID() == 0) {
              ((NullResponseMessage_V2) packet).setCorrelationID(-1);
            }
            return true;
          };
      broker.getServiceRegistry().addOutgoingInterceptor(correction);
    }
  }

  /** The method used to return nothing. */
  static void deploy(ActiveMQServer broker, BridgeConfiguration bridge)
      throws ReflectiveOperationException {
    ActiveMQServer.class
        .getMethod("deployBridge", BridgeConfiguration.class)
        .invoke(broker, bridge);
  }
}
