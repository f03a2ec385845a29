package sluice.testbed.host;

import static java.util.Objects.requireNonNull;

import java.io.File;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import javax.security.auth.Subject;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.SimpleString;
import org.apache.activemq.artemis.core.config.BridgeConfiguration;
import org.apache.activemq.artemis.core.config.ClusterConnectionConfiguration;
import org.apache.activemq.artemis.core.config.Configuration;
import org.apache.activemq.artemis.core.config.WildcardConfiguration;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.paging.PagingManager;
import org.apache.activemq.artemis.core.paging.PagingStore;
import org.apache.activemq.artemis.core.security.CheckType;
import org.apache.activemq.artemis.core.security.Role;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.cluster.impl.MessageLoadBalancingType;
import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import org.apache.activemq.artemis.core.settings.impl.AddressFullMessagePolicy;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;
import org.apache.activemq.artemis.core.settings.impl.PageFullMessagePolicy;
import org.apache.activemq.artemis.core.settings.impl.SlowConsumerPolicy;
import org.apache.activemq.artemis.spi.core.protocol.RemotingConnection;
import org.apache.activemq.artemis.spi.core.security.ActiveMQSecurityManager5;
import org.apache.activemq.artemis.spi.core.security.jaas.RolePrincipal;
import org.apache.activemq.artemis.spi.core.security.jaas.UserPrincipal;
import org.jspecify.annotations.Nullable;

/** An ordinary embedded Artemis broker that knows nothing of Sluice. It runs on 2.16 and later. */
public final class ArtemisHost {
  private ArtemisHost() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, String> settings = Host.settings(arguments);
    ActiveMQServer broker =
        new ActiveMQServerImpl(
            configure(settings),
            new Roles(Host.roles(settings.getOrDefault("roles", ":")), Host.passwords(settings)));
    ArtemisReleases.correctPooledResponses(broker);
    Host.Commands commands = Extension.install(broker, settings);
    broker.start();
    Host.serve(
        () -> broker.getPagingManager().getGlobalSize(),
        pagesOf(broker.getPagingManager()),
        (name, purge) -> count(broker, name, purge),
        commands,
        broker::stop);
  }

  private static Host.Store pagesOf(PagingManager paging) {
    return new Host.Store() {
      @Override
      public long bytes() throws Exception {
        long bytes = 0;
        for (SimpleString address : paging.getStoreNames()) {
          PagingStore pages = paging.getPageStore(address);
          bytes += ArtemisReleases.pageCountOf(pages) * pages.getPageSizeBytes();
        }
        return bytes;
      }

      @Override
      public boolean isFull() throws Exception {
        for (SimpleString address : paging.getStoreNames()) {
          if (ArtemisReleases.havePageLimits() && paging.getPageStore(address).isPageFull()) {
            return true;
          }
        }
        return false;
      }
    };
  }

  private static long count(ActiveMQServer broker, String name, boolean purge) throws Exception {
    if (name.endsWith(">")) {
      return ArtemisFamilies.count(broker, name.replace(">", ""), purge);
    }
    Queue queue = broker.locateQueue(name);
    if (queue != null && purge) {
      queue.deleteAllReferences();
    }
    return queue == null ? 0 : queue.getMessageCount();
  }

  @SuppressWarnings("removal") // 2.31 has no SimpleString.of.
  private static Configuration configure(Map<String, String> settings) throws Exception {
    Configuration broker =
        new ConfigurationImpl()
            .setName(settings.getOrDefault("name", "main"))
            .setPersistenceEnabled(settings.containsKey("persistent"))
            .setJournalType(JournalType.NIO)
            .setJournalBufferTimeout_NIO(100_000)
            .setJournalFileSize(1 << 21)
            .setMaxDiskUsage(-1)
            .setJMXManagementEnabled(false)
            .setSecurityEnabled(settings.containsKey("roles"))
            .setGlobalMaxSize(Long.parseLong(settings.getOrDefault("memory", "268435456")));
    broker.setBrokerInstance(new File(requireNonNull(settings.get("data"))));
    for (String connector : requireNonNull(settings.get("connectors")).split(" ", -1)) {
      // Every acceptor speaks every protocol.
      broker.addAcceptorConfiguration(
          connector,
          connector.replaceFirst("\\w+", "tcp")
              + "?virtualTopicConsumerWildcards=Consumer.*.%3E%3B2"
              + (settings.containsKey("impatient")
                  ? "&amqpIdleTimeout=" + settings.get("impatient")
                  : "")
              + (connector.startsWith("ssl")
                  ? "&sslEnabled=true&keyStorePassword=testbed&keyStorePath=" + settings.get("keys")
                  : ""));
    }
    if (settings.containsKey("wildcards")) {
      // The delimiter, the wildcard for one word, and that for any number.
      String syntax = settings.get("wildcards");
      // By reflection, since the setters' return type differs between releases.
      String[] setters = {"setDelimiter", "setSingleWord", "setAnyWords"};
      for (int i = 0; i < setters.length; i++) {
        WildcardConfiguration.class
            .getMethod(setters[i], char.class)
            .invoke(broker.getWildcardConfiguration(), syntax.charAt(i));
      }
    }

    AddressSettings all = new AddressSettings();
    if (settings.containsKey("abort-slow")) {
      all.setSlowConsumerThreshold(50)
          .setSlowConsumerCheckPeriod(1)
          .setSlowConsumerPolicy(SlowConsumerPolicy.KILL);
    }
    if (settings.containsKey("store")) {
      all.setPageSizeBytes(1 << 20);
      if (ArtemisReleases.havePageLimits()) {
        all.setPageLimitBytes(Long.parseLong(settings.get("store")))
            .setPageFullMessagePolicy(PageFullMessagePolicy.FAIL);
      }
    }
    if (settings.containsKey("marks-redeliveries")) {
      broker.setPersistDeliveryCountBeforeDelivery(true);
      all.setMaxDeliveryAttempts(-1);
    }
    if (settings.containsKey("journal-late")) {
      broker.setJournalBufferTimeout_NIO(200_000_000);
    }
    if (settings.containsKey("pages-late")) {
      broker.setPageSyncTimeout(2_000_000_000);
    }
    if (settings.containsKey("block")) {
      all.setAddressFullMessagePolicy(AddressFullMessagePolicy.BLOCK);
    }
    if (settings.containsKey("impatient")) {
      broker.setConnectionTtlCheckInterval(200);
    }
    if (settings.containsKey("dead-letters")) {
      QueueConfiguration expired =
          QueueConfiguration.fromJSON(
              "{\"name\": \"ActiveMQ.DLQ\", \"routing-type\": \"ANYCAST\"}");
      broker.addQueueConfiguration(expired);
      all.setExpiryAddress(expired.getName());
      if (settings.get("dead-letters").equals("failed")) {
        all.setDeadLetterAddress(expired.getName());
      }
      if (settings.get("dead-letters").equals("full")) {
        ArtemisReleases.addSettings(
            broker,
            expired.getName().toString(),
            new AddressSettings()
                .setMaxSizeBytes(1)
                .setAddressFullMessagePolicy(AddressFullMessagePolicy.FAIL));
      }
    }
    if (settings.containsKey("peers")) {
      all.setRedistributionDelay(0).setAutoDeleteQueues(false);
      joinCluster(broker, settings);
    }
    if (settings.containsKey("id-cache")) {
      broker.setIDCacheSize(Integer.parseInt(settings.get("id-cache")));
    }
    if (settings.containsKey("ha")) {
      ArtemisFailover.configure(broker, settings);
    }
    if (settings.containsKey("families")) {
      ArtemisFamilies.configure(broker, all);
    }
    ArtemisReleases.addSettings(broker, "#", all);
    char anyWord = broker.getWildcardConfiguration().getSingleWord();
    ArtemisReleases.addSettings(
        broker, anyWord + ".kept.#", new AddressSettings().setDefaultNonDestructive(true));
    ArtemisReleases.addSettings(
        broker, anyWord + ".exclusive.#", new AddressSettings().setDefaultExclusiveQueue(true));
    ArtemisReleases.addSettings(
        broker,
        anyWord + ".grouped.#",
        new AddressSettings()
            .setDefaultGroupFirstKey(new SimpleString("JMSXGroupFirstForConsumer")));
    if (settings.containsKey("bridge-to")) {
      broker.addConnectorConfiguration("partner", settings.get("bridge-to"));
      broker.addQueueConfiguration(
          QueueConfiguration.fromJSON(
              "{\"name\": \"outbound\", \"address\": \"orders.#\", \"routing-type\": \"MULTICAST\"}"));
      broker
          .getBridgeConfigurations()
          .add(
              new BridgeConfiguration()
                  .setName("to_partner")
                  .setQueueName("outbound")
                  .setStaticConnectors(Collections.singletonList("partner")));
    }
    return broker;
  }

  /**
   * The setting {@code self} is the address at which the others reach this one. A core bridge takes
   * {@code outbound} to the far broker's {@code inbound}.
   */
  private static void joinCluster(Configuration broker, Map<String, String> settings)
      throws Exception {
    broker.addConnectorConfiguration("self", settings.get("self"));
    for (String queue : Arrays.asList("outbound", "inbound")) {
      broker.addQueueConfiguration(
          QueueConfiguration.fromJSON(
              "{\"name\": \"" + queue + "\", \"routing-type\": \"ANYCAST\"}"));
    }
    if (settings.containsKey("core-bridge-to")) {
      broker.addConnectorConfiguration("core", settings.get("core-bridge-to"));
      broker
          .getBridgeConfigurations()
          .add(
              new BridgeConfiguration()
                  .setName("to_c")
                  .setQueueName("outbound")
                  .setForwardingAddress("inbound")
                  .setRetryInterval(100)
                  .setStaticConnectors(Collections.singletonList("core")));
    }
    for (Map.Entry<String, String> peer : Host.peers(settings).entrySet()) {
      broker.addConnectorConfiguration(peer.getKey(), peer.getValue());
    }
    broker
        .setClusterPassword("testbed")
        .addClusterConfiguration(
            new ClusterConnectionConfiguration()
                .setName("field")
                .setConnectorName("self")
                .setRetryInterval(100)
                .setMaxHops(settings.containsKey("chain") ? 2 : 1)
                .setAllowDirectConnectionsOnly(settings.containsKey("chain"))
                .setMessageLoadBalancingType(MessageLoadBalancingType.ON_DEMAND)
                .setStaticConnectors(new ArrayList<>(Host.peers(settings).keySet())));
  }

  /** Lets everybody in who has no password or gives it, and gives users their role. */
  private static final class Roles implements ActiveMQSecurityManager5 {
    private final Map<String, String> roles;

    private final Map<String, String> passwords;

    Roles(Map<String, String> roles, Map<String, String> passwords) {
      this.passwords = passwords;
      this.roles = roles;
    }

    @Override
    public @Nullable Subject authenticate(
        @Nullable String user,
        @Nullable String password,
        @Nullable RemotingConnection connection,
        @Nullable String domain) {
      if (!Host.admits(passwords, user, password)) {
        return null;
      }
      Subject subject = new Subject();
      subject.getPrincipals().add(new UserPrincipal(user == null ? "anonymous" : user));
      subject.getPrincipals().add(new RolePrincipal(roles.getOrDefault(user, "none")));
      return subject;
    }

    @Override
    public boolean authorize(Subject subject, Set<Role> allowed, CheckType check, String address) {
      return true;
    }

    @Override
    public boolean validateUser(String user, String password) {
      return true;
    }

    @Override
    public boolean validateUserAndRole(
        String user, String password, Set<Role> allowed, CheckType check) {
      return true;
    }
  }
}
