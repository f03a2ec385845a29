package sluice.agent.classic.adapter;

import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.region.RegionBroker;
import org.apache.activemq.command.Message;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import sluice.agent.classic.ClassicProvider;
import sluice.agent.runtime.Log;
import sluice.agent.runtime.Sluice;

/** Hooks that only watch: a broker's start, its bridges, and who publishes. */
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
