package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.api.core.Message;
import org.apache.activemq.artemis.core.postoffice.PostOffice;
import org.apache.activemq.artemis.core.postoffice.RoutingStatus;
import org.apache.activemq.artemis.core.server.RoutingContext;
import org.apache.activemq.artemis.core.server.impl.ActiveMQServerImpl;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import org.apache.activemq.artemis.core.server.impl.ServerSessionImpl;
import sluice.agent.artemis.ArtemisProvider;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Sluice;

/** Hooks that only watch: a broker's start, and who subscribes and publishes. */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(ActiveMQServerImpl broker) {
    try {
      Sluice.get()
          .providerStarting(ArtemisProvider.nameIn(ActiveMQServerImpl.class.getClassLoader()));
    } catch (Throwable fault) {
      Log.fault("start-up", fault);
    }
  }

  /** Sets a consumer up when it first asks, so that its first message does not pay for that. */
  public static void consumerReady(ServerConsumerImpl consumer) {
    try {
      if (!consumer.isClosed()) {
        Outlets.toAsk(consumer);
      }
    } catch (Throwable fault) {
      Log.fault("noting a consumer", fault);
    }
  }

  public static void consumerClosing(ServerConsumerImpl consumer) {
    try {
      Outlet outlet = Outlets.find(consumer);
      if (outlet != null) {
        outlet.close();
      }
    } catch (Throwable fault) {
      Log.fault("forgetting a consumer", fault);
    }
  }

  public static RoutingStatus route(
      PostOffice postOffice,
      Message message,
      RoutingContext context,
      boolean direct,
      ServerSessionImpl session)
      throws Exception {
    try {
      if (Outlets.ENFORCER.snapshot().ranksPublications) {
        Clients.noteProducer(message, session);
      }
    } catch (Throwable fault) {
      Log.fault("noting a producer", fault);
    }
    return postOffice.route(message, context, direct);
  }
}
