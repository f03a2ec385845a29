package sluice.agent.jms.gate;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Tracks the handler permits of messages that were taken with {@code receive}. On a thread pool,
 * the next receive, commit or close may come from another thread than the one that took the
 * message, and must free the permit all the same.
 */
final class PolledPermits {
  private static final Set<CurrentMessage> HELD = ConcurrentHashMap.newKeySet();

  private PolledPermits() {}

  /** Registers a message that has its permit. */
  static void add(CurrentMessage currentMessage) {
    HELD.add(currentMessage);
    if (currentMessage.consumer != EndpointState.UNKNOWN) {
      currentMessage.consumer.polled = currentMessage;
    }
  }

  static void remove(CurrentMessage currentMessage) {
    HELD.remove(currentMessage);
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
  static void endThoseOf(Object subject) {
    if (!HELD.isEmpty()) {
      for (CurrentMessage currentMessage : HELD) {
        if (currentMessage.consumer.dependsOn(subject)) {
          currentMessage.end();
        }
      }
    }
  }
}
