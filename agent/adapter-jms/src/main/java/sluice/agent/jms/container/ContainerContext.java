package sluice.agent.jms.container;

import org.jspecify.annotations.Nullable;
import sluice.spi.QosRuntime;
import sluice.spi.application.ApplicationThread;
import sluice.spi.application.Endpoint;
import sluice.spi.application.GatedMessage;
import sluice.spi.host.Log;
import sluice.spi.message.Address;

/** The rest of the JMS adapter, as the resource adapters' hooks need it. */
public interface ContainerContext {
  Log log();

  QosRuntime runtime();

  /**
   * Whether a received message could be held back. True until the policy has been loaded, which
   * {@link #describe} does.
   */
  boolean mayGate();

  ApplicationThread thread();

  /** A JMS message as the gates see it. */
  GatedMessage describe(Endpoint consumer, Object message);

  /** A JMS destination as policies see it. */
  @Nullable Address addressOf(Object destination);
}
