package sluice.agent.artemis.adapter;

import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import sluice.agent.artemis.ArtemisInstrumentation;

/** The hook that tells the agent when an Artemis broker starts. */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(ActiveMQServerImpl broker) {
    try {
      QueueInspector.offer(broker);
      AGENT.brokerStarting(
          broker,
          BrokerHooks.class,
          new ArtemisInstrumentation().describe(ActiveMQServerImpl.class.getClassLoader()));
    } catch (Throwable fault) {
      LOG.fault("start-up", fault);
    }
  }
}
