package sluice.agent.qpid.adapter;

import static sluice.agent.qpid.adapter.RuntimeAccess.AGENT;
import static sluice.agent.qpid.adapter.RuntimeAccess.LOG;
import static sluice.agent.qpid.adapter.RuntimeAccess.RUNTIME;

import java.util.Map;
import org.apache.qpid.server.SystemLauncher;
import org.apache.qpid.server.model.Protocol;
import org.apache.qpid.server.transport.AMQPConnection;
import sluice.agent.qpid.QpidInstrumentation;

/** Hooks that tell the agent when the broker starts, and the operator what it cannot limit. */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(SystemLauncher launcher, Map<String, Object> attributes) {
    try {
      AGENT.brokerStarting(
          launcher,
          BrokerHooks.class,
          new QpidInstrumentation().describe(SystemLauncher.class.getClassLoader()));
    } catch (Throwable fault) {
      LOG.fault("start-up", fault);
    }
  }

  /** Every protocol counts a producer's message here. */
  public static void received(AMQPConnection<?> connection, long bytes) {
    try {
      if (RUNTIME.features().pacesProducers() && connection.getProtocol() != Protocol.AMQP_1_0) {
        LOG.leftAlone(
            "older protocols",
            "producers that speak AMQP 0-8 to 0-10 are not slowed; only those of AMQP 1.0 are");
      }
    } catch (Throwable fault) {
      LOG.fault("noting a producer", fault);
    }
  }
}
