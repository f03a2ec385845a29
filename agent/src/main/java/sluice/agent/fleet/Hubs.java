package sluice.agent.fleet;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import sluice.agent.jms.TopicClients;
import sluice.agent.runtime.Log;
import sluice.controller.control.Note;
import sluice.policy.model.Fleet;

/**
 * An agent's connections to its control topic, as the file has them. One thread makes all calls.
 */
final class Hubs {
  private static final long CLOSE_PATIENCE_MILLIS = 500;

  private final Consumer<String> inbox;
  private final List<Hub> open = new ArrayList<>();
  private List<@Nullable Object> openFor = Collections.emptyList();
  private String failure = "";

  Hubs(Consumer<String> inbox) {
    this.inbox = inbox;
  }

  /** Takes a class of the provider whose JMS client is to be used; null while there is none. */
  void follow(Fleet fleet, String node, @Nullable Class<?> ofHost) {
    List<String> addressees =
        fleet.brokers.containsKey(node)
            ? Arrays.asList(node, Note.BROKERS)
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
        TopicClients clients = new TopicClients(fleet.control.factory, ofHost);
        fleet.control.urls.forEach(
            url -> open.add(new Hub(clients, url, fleet, addressees, inbox)));
        open.forEach(Hub::start);
      }
    } catch (ReflectiveOperationException | LinkageError absent) {
      failure = "its JMS client cannot be loaded: " + Log.reasonOf(absent);
    }
  }

  void send(Note note) {
    open.forEach(hub -> hub.send(note));
  }

  /** Why one of them is out of reach; empty if none is. */
  String failure() {
    return open.stream()
        .map(Hub::failure)
        .filter(words -> !words.isEmpty())
        .findFirst()
        .orElse(failure);
  }

  void close() {
    open.forEach(Hub::close);
    try {
      for (Hub hub : open) {
        hub.awaitClosed(CLOSE_PATIENCE_MILLIS);
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
    open.clear();
    openFor = Collections.emptyList();
    failure = "";
  }
}
