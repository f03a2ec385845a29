package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import sluice.agent.artemis.ArtemisInstrumentation;
import sluice.agent.runtime.AgentRuntime;
import sluice.agent.runtime.DetectedProviders;
import sluice.agent.runtime.Log;
import sluice.enforcement.metrics.JvmRole;

/** The hook that tells the agent when an Artemis broker starts. */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(ActiveMQServerImpl broker) {
    try {
      DetectedProviders.brokerStarts(broker, BrokerHooks.class);
      AgentRuntime.get()
          .providerStarting(
              JvmRole.BROKER,
              new ArtemisInstrumentation().describe(ActiveMQServerImpl.class.getClassLoader()));
    } catch (Throwable fault) {
      Log.fault("start-up", fault);
    }
  }
}
