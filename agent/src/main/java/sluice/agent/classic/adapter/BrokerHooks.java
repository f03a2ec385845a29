package sluice.agent.classic.adapter;

import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import sluice.agent.classic.ClassicProvider;
import sluice.agent.runtime.Hosts;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Sluice;
import sluice.enforcement.meter.Side;

/** Hooks that only watch: a broker's start, and its bridges. */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(BrokerService broker) {
    try {
      Hosts.brokerStarts(broker, BrokerHooks.class);
      Routing.add(broker);
      Sluice.get()
          .providerStarting(
              Side.BROKER, new ClassicProvider().describe(BrokerService.class.getClassLoader()));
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
