package sluice.agent.classic.adapter;

import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import sluice.agent.classic.ClassicInstrumentation;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.DetectedProviders;
import sluice.agent.runtime.Log;
import sluice.enforcement.metrics.JvmRole;

/**
 * Hooks that note the start of a broker and of its network bridges. A broker's start also loads the
 * policy.
 */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(BrokerService broker) {
    try {
      DetectedProviders.brokerStarts(broker, BrokerHooks.class);
      DestinationConfiguration.add(broker);
      AgentRuntime.get()
          .providerStarting(
              JvmRole.BROKER,
              new ClassicInstrumentation().describe(BrokerService.class.getClassLoader()));
    } catch (Throwable fault) {
      Log.fault("start-up", fault);
    }
  }

  public static void bridgeStarting(DemandForwardingBridgeSupport bridge) {
    try {
      Bridges.add(bridge);
    } catch (Throwable fault) {
      Log.fault("noting a bridge", fault);
    }
  }
}
