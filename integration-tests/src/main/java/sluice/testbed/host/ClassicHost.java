package sluice.testbed.host;

import static java.util.Objects.requireNonNull;

import java.util.Map;
import java.util.StringJoiner;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.Queue;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.broker.region.policy.AbortSlowAckConsumerStrategy;
import org.apache.activemq.broker.region.policy.AbortSlowConsumerStrategy;
import org.apache.activemq.broker.region.policy.ConstantPendingMessageLimitStrategy;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.network.ConditionalNetworkBridgeFilterFactory;
import org.apache.activemq.network.NetworkConnector;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

/**
 * An ordinary embedded ActiveMQ Classic broker that knows nothing of Sluice. It names no JMS type,
 * so it runs on 5.x and 6.x.
 */
public final class ClassicHost {
  private ClassicHost() {}

  public static void main(String[] arguments) throws Exception {
    Map<String, String> settings = Host.settings(arguments);
    BrokerService broker = configure(settings);
    Host.Commands commands = Extension.install(broker, settings);
    broker.start();
    if (settings.containsKey("wakes-timers")) {
      ClassicTimers.keepAwake(broker);
    }
    Host.serve(
        () -> broker.getSystemUsage().getMemoryUsage().getUsage(),
        new Host.Store() {
          @Override
          public long bytes() {
            return broker.getSystemUsage().getStoreUsage().getUsage();
          }

          @Override
          public boolean isFull() {
            return broker.getSystemUsage().getStoreUsage().isFull();
          }
        },
        (name, purge) -> count(broker, name, purge),
        commands,
        broker::stop);
  }

  private static long count(BrokerService broker, String name, boolean purge) throws Exception {
    if (name.endsWith(">")) {
      return ClassicFamilies.count(broker, name.replace(">", ""), purge);
    }
    Queue queue =
        (Queue)
            ((RegionBroker) broker.getRegionBroker())
                .getQueueRegion()
                .getDestinationMap()
                .get(new ActiveMQQueue(name));
    if (queue != null && purge) {
      queue.purge();
    }
    return queue == null ? 0 : queue.getDestinationStatistics().getMessages().getCount();
  }

  private static BrokerService configure(Map<String, String> settings) throws Exception {
    BrokerService broker = new BrokerService();
    broker.setBrokerName(settings.getOrDefault("name", "main"));
    broker.setDataDirectory(settings.get("data"));
    broker.setPersistent(settings.containsKey("persistent"));
    broker.setUseJmx(false);
    broker.setUseShutdownHook(false);
    broker
        .getSystemUsage()
        .getMemoryUsage()
        .setLimit(Long.parseLong(settings.getOrDefault("memory", "268435456")));
    broker.getSystemUsage().getStoreUsage().setLimit(1L << 30);
    if (settings.containsKey("store")) {
      broker.getSystemUsage().getStoreUsage().setLimit(Long.parseLong(settings.get("store")));
      KahaDBPersistenceAdapter store = (KahaDBPersistenceAdapter) broker.getPersistenceAdapter();
      store.setJournalMaxFileLength(1 << 20);
      store.setCheckpointInterval(1000);
      store.setCleanupInterval(1000);
      store.setCompactAcksAfterNoGC(1);
    }
    broker.getSystemUsage().getTempUsage().setLimit(1L << 30);
    for (String connector : requireNonNull(settings.get("connectors")).split(" ", -1)) {
      broker
          .addConnector(connector + (connector.startsWith("amqp") ? amqpOptions(settings) : ""))
          .setAuditNetworkProducers(settings.containsKey("audited"));
    }
    PolicyMap policies = new PolicyMap();
    policies.setDefaultEntry(destinationPolicy(settings));
    if (settings.containsKey("queue-memory")) {
      PolicyEntry queues = destinationPolicy(settings);
      queues.setMemoryLimit(Long.parseLong(settings.get("queue-memory")));
      policies.put(new ActiveMQQueue(">"), queues);
    }
    broker.setDestinationPolicy(policies);
    if (settings.containsKey("families")) {
      ClassicFamilies.configure(broker);
    }
    if (settings.containsKey("bridge-to")) {
      NetworkConnector bridge =
          broker.addNetworkConnector("static:(" + settings.get("bridge-to") + ")");
      bridge.setName("to_partner");
      bridge.setDuplex(settings.containsKey("duplex"));
    }
    for (Map.Entry<String, String> peer : Host.peers(settings).entrySet()) {
      NetworkConnector bridge =
          broker.addNetworkConnector(
              "static:(" + peer.getValue() + ")?initialReconnectDelay=100&maxReconnectDelay=500");
      bridge.setName("to_" + peer.getKey());
      bridge.setNetworkTTL(settings.containsKey("one-hop") ? 1 : 2);
      bridge.setDuplex(peer.getKey().equals(settings.get("duplex-to")));
      bridge.setSuppressDuplicateQueueSubscriptions(true);
      bridge.setDecreaseNetworkConsumerPriority(true);
    }
    if (settings.containsKey("roles")) {
      broker.setPlugins(
          new BrokerPlugin[] {
            new ClassicRoles(
                Host.roles(settings.get("roles")),
                Host.passwords(settings),
                settings.containsKey("guests"))
          });
    }
    return broker;
  }

  private static String amqpOptions(Map<String, String> settings) {
    StringJoiner options = new StringJoiner("&", "?", "").setEmptyValue("");
    if (settings.containsKey("impatient")) {
      options.add("wireFormat.idleTimeout=" + settings.get("impatient"));
    }
    if (settings.containsKey("converts-amqp")) {
      options.add("transport.transformer=jms");
    }
    return options.toString();
  }

  private static PolicyEntry destinationPolicy(Map<String, String> settings) {
    PolicyEntry policy = new PolicyEntry();
    policy.setPrioritizedMessages(settings.containsKey("prioritized"));
    if (settings.containsKey("max-page-size")) {
      policy.setMaxPageSize(Integer.parseInt(settings.get("max-page-size")));
    }

    policy.setPersistJMSRedelivered(settings.containsKey("marks-redeliveries"));
    policy.setOptimizedDispatch(settings.containsKey("optimized-dispatch"));
    if (settings.containsKey("peers") && !settings.containsKey("one-hop")) {
      ConditionalNetworkBridgeFilterFactory replay = new ConditionalNetworkBridgeFilterFactory();
      replay.setReplayWhenNoConsumers(true);
      replay.setReplayDelay(500);
      policy.setNetworkBridgeFilterFactory(replay);
    }
    if (settings.containsKey("pending-limit")) {
      ConstantPendingMessageLimitStrategy limit = new ConstantPendingMessageLimitStrategy();
      limit.setLimit(Integer.parseInt(settings.get("pending-limit")));
      policy.setPendingMessageLimitStrategy(limit);
    }
    if (settings.containsKey("abort-slow")) {
      AbortSlowConsumerStrategy abort = new AbortSlowConsumerStrategy();
      if (settings.get("abort-slow").equals("by-ack")) {
        AbortSlowAckConsumerStrategy byAck = new AbortSlowAckConsumerStrategy();
        byAck.setMaxTimeSinceLastAck(700);
        abort = byAck;
      }
      abort.setCheckPeriod(100);
      abort.setMaxSlowDuration(300);
      policy.setSlowConsumerStrategy(abort);
      policy.setAdvisoryForSlowConsumers(true);
    }
    return policy;
  }
}
