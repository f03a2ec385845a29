package sluice.enforcement.application;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tracks the handler permits of messages that were taken with {@code receive}. On a thread pool,
 * the next receive, commit or close may come from another thread than the one that took the
 * message, and must free the permit all the same.
 */
final class PolledPermits {
  private final Set<CurrentMessage> held = ConcurrentHashMap.newKeySet();

  /** Registers a message that has its permit. */
  void add(CurrentMessage currentMessage) {
    held.add(currentMessage);
  }

  void remove(CurrentMessage currentMessage) {
    held.remove(currentMessage);
  }

  /** Before a receive: the consumer's previous message has been handled. */
  static void endPreviousOf(EndpointState consumer) {
    CurrentMessage previous = consumer.polled;
    if (previous != null) {
      consumer.polled = null;
      previous.end();
    }
  }

  /** Frees the permits of a consumer, session or connection that commits, rolls back or closes. */
  void endThoseOf(Object subject) {
    if (!held.isEmpty()) {
      for (CurrentMessage currentMessage : held) {
        if (currentMessage.consumer.dependsOn(subject)) {
          currentMessage.end();
        }
      }
    }
  }
}
