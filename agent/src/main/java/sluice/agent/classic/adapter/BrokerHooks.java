package sluice.agent.classic.adapter;

import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.region.AbstractSubscription;
import org.apache.activemq.broker.region.Destination;
import org.apache.activemq.broker.region.DurableTopicSubscription;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.command.Message;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import sluice.agent.classic.ClassicProvider;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Sluice;

/** Hooks that only watch: a broker's start, its bridges, and who subscribes and publishes. */
public final class BrokerHooks {
  private BrokerHooks() {}

  public static void starting(BrokerService broker) {
    try {
      Sluice.get().providerStarting(ClassicProvider.nameIn(BrokerService.class.getClassLoader()));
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

  /** Sets a consumer up now, so that its first message does not pay for that. */
  public static void subscribing(
      AbstractSubscription subscription, ConnectionContext context, Destination destination) {
    try {
      Subscriber subscriber =
          subscription instanceof DurableTopicSubscription ? null : Subscriber.toAsk(subscription);
      if (subscriber != null) {
        subscriber.prepare(subscription, destination);
      }
    } catch (Throwable fault) {
      Log.fault("noting a consumer", fault);
    }
  }

  public static void closing(AbstractSubscription subscription) {
    try {
      Subscriber subscriber = Subscriber.find(subscription);
      if (subscriber != null) {
        subscriber.close();
      }
    } catch (Throwable fault) {
      Log.fault("forgetting a consumer", fault);
    }
  }

  public static void sending(
      RegionBroker broker, ProducerBrokerExchange exchange, Message message) {
    try {
      if (Subscriber.ENFORCER.snapshot().ranksPublications) {
        Producers.note(message.getProducerId(), exchange.getConnectionContext());
      }
    } catch (Throwable fault) {
      Log.fault("noting a producer", fault);
    }
  }
}
