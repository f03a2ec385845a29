package sluice.it.differential;

import static java.util.stream.Collectors.joining;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.jms.JMSException;
import java.io.IOException;
import java.net.SocketException;
import java.util.List;
import org.jspecify.annotations.Nullable;
import sluice.testbed.Broker;
import sluice.testbed.Reports;

/** A running broker that many programs use at once. */
final class Venue implements AutoCloseable {
  final Connections connections;
  private final Broker broker;

  /** Null for a broker without the agent. */
  private final @Nullable Integer reportPort;

  Venue(Broker broker, @Nullable Integer reportPort) {
    this.reportPort = reportPort;
    this.broker = broker;
    connections = new Connections(broker::url);
  }

  /** The messages that the broker counts in the program's queues and subscriptions. */
  synchronized long messagesOf(Program program) throws IOException, InterruptedException {
    return broker.count(program.family() + ">");
  }

  synchronized void removeDestinationsOf(Program program) throws IOException, InterruptedException {
    broker.purge(program.family() + ">");
  }

  /** Who waits for what, by Sluice's report. */
  List<JsonNode> holds() throws IOException {
    try {
      return reportPort == null
          ? List.of()
          : Reports.parse(Reports.get(reportPort, "/data.json")).findParents("reason");
    } catch (SocketException tooSlow) {
      return List.of(); // The server cuts off an answer that takes too long.
    }
  }

  String holdsOn(Program program) throws IOException {
    return holds().stream()
        .map(hold -> "\n    " + hold)
        .filter(hold -> hold.contains(program.family()))
        .collect(joining());
  }

  @Override
  public void close() throws JMSException {
    connections.close();
  }
}
