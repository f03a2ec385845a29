package sluice.agent.jms;

import sluice.spi.QosRuntime;
import sluice.spi.host.Log;

/** The rest of the agent, as the JMS hooks need it. */
public interface JmsAgent {
  Log log();

  /** Builds the runtime if need be, so it is not asked for until a JMS call is made. */
  QosRuntime qosRuntime();

  /**
   * Loads the policy before the client moves a message, given any JMS object of the application's.
   */
  void clientStarting(Object jmsObject);

  /**
   * Whether the calling thread's JMS calls are Sluice's own, which skip the gates. Takes no lock.
   */
  boolean isOwnThread();
}
