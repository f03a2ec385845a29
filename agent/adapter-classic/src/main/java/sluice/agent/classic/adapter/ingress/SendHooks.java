package sluice.agent.classic.adapter.ingress;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.Response;
import sluice.agent.classic.adapter.BrokerInternals;
import sluice.agent.classic.adapter.LinkMark;
import sluice.agent.classic.adapter.MessageOrigin;
import sluice.agent.classic.adapter.RecentProducers;
import sluice.spi.PolicyFeatures;
import sluice.spi.ingress.ProducerGate;
import sluice.spi.message.Client;

/**
 * Hooks that slow producers down to their limits. A producer that waits for the broker's answer
 * gets it late, as under the broker's own flow control, and its connection carries on. Any other
 * can only be slowed by not reading its connection.
 */
public final class SendHooks {
  private SendHooks() {}

  /**
   * Replaces the broker's send. The policy is asked first, since the message belongs to other
   * threads once it is sent.
   */
  public static void send(
      Broker broker,
      ProducerBrokerExchange exchange,
      Message message,
      TransportConnection connection)
      throws Exception {
    boolean answered = message.isResponseRequired();
    int commandId = message.getCommandId();
    ProducerGate indebted = null;
    boolean pauses = false;
    try {
      notePublication(exchange, message);
      BrokerMemory memory =
          RUNTIME.features().watchesProducers() ? BrokerMemory.of(broker.getBrokerService()) : null;
      if (memory != null && RUNTIME.wantsPublications(memory)) {
        GatedProducer producer = GatedProducer.of(exchange, message);
        ProducerGate gate = producer.gateOf(message);
        pauses = producer.pausesFor(gate, answered);
        indebted = producer.offer(message, memory) ? null : gate;
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a producer", fault);
    }
    broker.send(exchange, message);
    if (indebted == null) {
      return;
    }
    try {
      if (pauses) {
        ConnectionReader.pauseUntilPaid(indebted, connection);
      }
      ConnectionContext context = exchange.getConnectionContext();
      if (answered && !context.isDontSendReponse()) {
        Response answer = new Response();
        answer.setCorrelationId(commandId);
        indebted.whenPaid(() -> BrokerInternals.asHost(() -> connection.dispatchAsync(answer)));
        context.setDontSendReponse(true);
      }
    } catch (Throwable fault) {
      LOG.fault("pacing a producer", fault);
    }
  }

  /** Whether the answer to one of the producer's sends may be put off now. */
  public static boolean owes(ProducerBrokerExchange exchange) {
    GatedProducer producer = GatedProducer.find(exchange);
    return producer != null && producer.owes();
  }

  private static void notePublication(ProducerBrokerExchange exchange, Message message) {
    PolicyFeatures features = RUNTIME.features();
    boolean isBelieved =
        LinkMark.isOn(message)
            && (features.ranksPublications() || features.usesAges())
            && GatedProducer.of(exchange, message).isPeer();
    if (features.needsProducers()) {
      // The messages of a peer go by their stored codes, since it is not their producer.
      RecentProducers.note(
          message.getProducerId(),
          isBelieved ? Client.UNKNOWN : GatedProducer.of(exchange, message).client);
    }
    int code = 0;
    if (features.ranksPublications()) {
      code = isBelieved ? LinkMark.codeOf(message) : 0;
      code = code != 0 ? code : GatedProducer.of(exchange, message).carriedCodeOf(message);
    }
    long carriedMillis = isBelieved && features.usesAges() ? LinkMark.ageMillisOf(message) : 0;
    MessageOrigin.note(message, exchange.getConnectionContext(), code, carriedMillis);
  }
}
