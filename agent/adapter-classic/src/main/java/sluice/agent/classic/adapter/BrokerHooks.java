package sluice.agent.classic.adapter;

import static sluice.agent.classic.adapter.RuntimeAccess.AGENT;
import static sluice.agent.classic.adapter.RuntimeAccess.LOG;

import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import sluice.agent.classic.ClassicInstrumentation;

/**
 * Hooks that note the start of a broker and of its network bridges. A broker's start also loads the
 * policy.
 */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(BrokerService broker) {
    try {
      DestinationConfiguration.add(broker);
      AGENT.brokerStarting(
          broker,
          BrokerHooks.class,
          new ClassicInstrumentation().describe(BrokerService.class.getClassLoader()));
    } catch (Throwable fault) {
      LOG.fault("start-up", fault);
    }
  }

  public static void bridgeStarting(DemandForwardingBridgeSupport bridge) {
    try {
      Bridges.add(bridge);
    } catch (Throwable fault) {
      LOG.fault("noting a bridge", fault);
    }
  }
}
