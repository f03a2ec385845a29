package sluice.testbed.host;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.Map;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.BridgeConfiguration;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.core.settings.impl.PageFullMessagePolicy;

/** Addresses that page early, each family with one of Artemis's limits or kinds of queue. */
@SuppressWarnings("removal") // 2.31 has no SimpleString.of.
final class ArtemisBacklogs implements Extension<ActiveMQServer> {
  @Override
  public void configure(ActiveMQServer broker, Map<String, String> settings) throws Exception {
    Configuration configuration = broker.getConfiguration();
    if (settings.containsKey("page-write-millis")) {
      configuration.setPageSyncTimeout(
          Integer.parseInt(settings.get("page-write-millis")) * 1_000_000);
    }
    ArtemisReleases.addSettings(configuration, "paged.#", paging());
    ArtemisReleases.addSettings(configuration, "lasting.#", paging().setAutoDeleteAddresses(false));
    if (ArtemisReleases.havePageLimits()) {
      ArtemisReleases.addSettings(configuration, "counted.#", paging().setMaxReadPageMessages(50));
      ArtemisReleases.addSettings(
          configuration,
          "failing.#",
          paging().setPageLimitMessages(100L).setPageFullMessagePolicy(PageFullMessagePolicy.FAIL));
      ArtemisReleases.addSettings(
          configuration,
          "dropping.#",
          paging().setPageLimitMessages(100L).setPageFullMessagePolicy(PageFullMessagePolicy.DROP));
      ArtemisReleases.addSettings(
          configuration,
          "sized.#",
          paging()
              .setPageLimitBytes(200_000L)
              .setPageFullMessagePolicy(PageFullMessagePolicy.FAIL));
    }

    ArtemisReleases.addSettings(configuration, "latest.#", paging().setDefaultLastValueQueue(true));

    ArtemisReleases.addSettings(
        configuration,
        "unpaged.#",
        new AddressSettings().setAddressFullMessagePolicy(AddressFullMessagePolicy.DROP));
    ArtemisReleases.addSettings(
        configuration, "newest", new AddressSettings().setDefaultLastValueQueue(true));
    configuration.addConnectorConfiguration("self", settings.get("connectors"));
    configuration.addQueueConfiguration(
        QueueConfiguration.fromJSON("{\"name\": \"forwarded\", \"routing-type\": \"ANYCAST\"}"));
  }

  /**
   * {@code bridge} forwards the queue {@code forwarded} to the last-value queue {@code newest}.
   * {@code pages ADDRESS} counts an address's page files, and {@code large-files} the files that
   * hold large messages' bodies. From 2.40, {@code writing ADDRESS} is 1 while a page write is
   * pending.
   */
  @Override
  public long command(ActiveMQServer broker, String[] words) throws Exception {
    if (words[0].equals("pages")) {
      return ArtemisReleases.pageCountOf(
          broker.getPagingManager().getPageStore(new SimpleString(words[1])));
    }
    if (words[0].equals("writing")) {
      Object pages = broker.getPagingManager().getPageStore(new SimpleString(words[1]));
      return (Boolean) pages.getClass().getMethod("hasPendingIO").invoke(pages) ? 1 : 0;
    }
    if (words[0].equals("large-files")) {
      return requireNonNull(broker.getConfiguration().getLargeMessagesLocation().list()).length;
    }
    broker.createQueue(
        QueueConfiguration.fromJSON("{\"name\": \"newest\", \"routing-type\": \"ANYCAST\"}"));
    ArtemisReleases.deploy(
        broker,
        new BridgeConfiguration()
            .setName("forwarding")
            .setQueueName("forwarded")
            .setForwardingAddress("newest")
            .setStaticConnectors(Collections.singletonList("self")));
    return 0;
  }

  private static AddressSettings paging() {
    return new AddressSettings().setMaxSizeBytes(100_000).setPageSizeBytes(50_000);
  }
}
