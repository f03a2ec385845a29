package sluice.agent.fleet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.TopicClients;
import sluice.agent.runtime.AgentRuntime;
import sluice.controller.control.ControlMessage;
import sluice.policy.model.FleetSettings;
import sluice.spi.host.Log;

/**
 * Keeps an agent's connections to its fleet's control topic in step with the policy file. One
 * thread makes all calls.
 */
final class ControlConnections {
  private static final long CLOSE_TIMEOUT_MILLIS = 500;

  private final AgentRuntime runtime;
  private final Consumer<String> inbox;
  private final List<ControlConnection> open = new ArrayList<>();
  private List<@Nullable Object> openFor = Collections.emptyList();
  private String failure = "";

  ControlConnections(AgentRuntime runtime, Consumer<String> inbox) {
    this.runtime = runtime;
    this.inbox = inbox;
  }

  /**
   * Reopens the connections if their settings have changed. {@code ofHost} is a class of the
   * provider whose JMS client is to be used, or null while there is none.
   */
  void follow(FleetSettings fleet, String node, @Nullable Class<?> ofHost) {
    List<String> addressees =
        fleet.brokers.containsKey(node)
            ? Arrays.asList(node, ControlMessage.BROKERS)
            : Collections.singletonList(node);
    List<@Nullable Object> wanted =
        Arrays.asList(fleet.name, fleet.control.identity(), addressees, ofHost);
    if (wanted.equals(openFor)) {
      return;
    }
    close();
    openFor = wanted;
    try {
      if (ofHost != null) {
        TopicClients clients = new TopicClients(fleet.control.factory, ofHost, runtime.pipeline);
        fleet.control.urls.forEach(
            url ->
                open.add(
                    new ControlConnection(
                        runtime.providers, clients, url, fleet, addressees, inbox)));
        open.forEach(ControlConnection::start);
      }
    } catch (ReflectiveOperationException | LinkageError absent) {
      failure = "its JMS client cannot be loaded: " + Log.reasonOf(absent);
    }
  }

  void send(ControlMessage message) {
    open.forEach(connection -> connection.send(message));
  }

  /** Why one of them cannot connect; empty if none has failed. */
  String failure() {
    return open.stream()
        .map(ControlConnection::failure)
        .filter(words -> !words.isEmpty())
        .findFirst()
        .orElse(failure);
  }

  void close() {
    open.forEach(ControlConnection::close);
    try {
      for (ControlConnection connection : open) {
        connection.awaitClosed(CLOSE_TIMEOUT_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    open.clear();
    openFor = Collections.emptyList();
    failure = "";
  }
}
