package sluice.agent.classic.adapter.ingress;

import org.apache.activemq.broker.Broker;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.broker.ProducerBrokerExchange;
import org.apache.activemq.broker.TransportConnection;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.Response;
import sluice.agent.classic.adapter.Internals;
import sluice.agent.classic.adapter.Producers;
import sluice.agent.classic.adapter.Provenance;
import sluice.agent.runtime.Log;
import sluice.enforcement.Intake;
import sluice.policy.model.Snapshot;

/**
 * The gate of producers. One that waits for the broker's answer gets it late, as under the broker's
 * own flow control, and its connection carries on. Any other can only be slowed by not reading its
 * connection.
 */
public final class SendHooks {
  private SendHooks() {}

  /** The policy is asked first, since the message belongs to other threads once it is sent. */
  public static void send(
      Broker broker,
      ProducerBrokerExchange exchange,
      Message message,
      TransportConnection connection)
      throws Exception {
    boolean answered = message.isResponseRequired();
    int commandId = message.getCommandId();
    Intake indebted = null;
    boolean pauses = false;
    try {
      notePublication(exchange, message);
      BrokerMemory memory =
          Internals.ENFORCER.watchesProducers() ? BrokerMemory.of(broker.getBrokerService()) : null;
      if (memory != null && Internals.ENFORCER.gatesProducers(memory) && !Reader.cannotPause()) {
        Publisher publisher = Publisher.of(exchange, message);
        Intake gate = publisher.gateOf(message);
        pauses = publisher.pausesFor(gate, answered);
        indebted = publisher.charge(message, memory) ? null : gate;
      } else if (Internals.ENFORCER.countsPublications()) {
        Publisher.of(exchange, message).charge(message, null);
      }
    } catch (Throwable fault) {
      Log.fault("a producer's gate", fault);
    }
    broker.send(exchange, message);
    if (indebted == null) {
      return;
    }
    try {
      if (pauses) {
        Reader.pauseUntilPaid(indebted, connection);
      }
      ConnectionContext context = exchange.getConnectionContext();
      if (answered && !context.isDontSendReponse()) {
        Response answer = new Response();
        answer.setCorrelationId(commandId);
        indebted.whenPaid(() -> Internals.asHost(() -> connection.dispatchAsync(answer)));
        context.setDontSendReponse(true);
      }
    } catch (Throwable fault) {
      Log.fault("a producer's gate", fault);
    }
  }

  /** Whether the answer to one of the producer's sends may be put off now. */
  public static boolean owes(ProducerBrokerExchange exchange) {
    Publisher publisher = Publisher.find(exchange);
    return publisher != null && publisher.owes();
  }

  private static void notePublication(ProducerBrokerExchange exchange, Message message) {
    int code = 0;
    Snapshot snapshot = Internals.ENFORCER.snapshot();
    if (snapshot.needsProducers) {
      Producers.note(message.getProducerId(), Publisher.of(exchange, message).client);
    }
    if (snapshot.ranksPublications) {
      code = Publisher.of(exchange, message).carriedCodeOf(message);
    }
    Provenance.note(message, exchange.getConnectionContext(), code);
  }
}
