package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import sluice.agent.artemis.ArtemisProvider;
import sluice.agent.runtime.Hosts;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Sluice;
import sluice.enforcement.meter.Side;

/** Watches for a broker's start. */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(ActiveMQServerImpl broker) {
    try {
      Hosts.brokerStarts(broker, BrokerHooks.class);
      Sluice.get()
          .providerStarting(
              Side.BROKER,
              new ArtemisProvider().describe(ActiveMQServerImpl.class.getClassLoader()));
    } catch (Throwable fault) {
      Log.fault("start-up", fault);
    }
  }
}
