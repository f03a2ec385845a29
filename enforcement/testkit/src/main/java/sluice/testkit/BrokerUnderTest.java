package sluice.testkit;

import org.jspecify.annotations.Nullable;

/** A broker with Sluice in it, as a test drives it. */
public interface BrokerUnderTest {
  /** How often a message is delivered before it becomes a dead letter. */
  int ATTEMPTS = 4;

  /** Where the broker puts that queue's dead letters. */
  static String deadLetterQueueOf(String queue) {
    return "DLQ." + queue;
  }

  /** Sends a persistent message, and returns once the broker has let its producer go on. */
  void send(String queue, MessageContent message) throws Exception;

  /** Opens a transacted consumer. Throws if the broker refuses it. */
  TestConsumer subscribe(String queue) throws Exception;

  /** A transacted consumer. */
  interface TestConsumer {
    /** The next message; null if none has come after a short wait. */
    @Nullable MessageContent poll() throws Exception;

    void commit() throws Exception;

    void rollBack() throws Exception;

    void close() throws Exception;
  }
}
