package sluice.agent.artemis.adapter.dispatch;

import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.artemis.core.protocol.core.Channel;
import org.apache.activemq.artemis.core.protocol.core.Packet;
import org.apache.activemq.artemis.core.protocol.core.impl.PacketImpl;
import org.apache.activemq.artemis.core.protocol.core.impl.wireformat.SessionCommitMessage_V2;
import org.jspecify.annotations.Nullable;
import sluice.agent.instrument.ForReleases;

/**
 * A hook that keeps a CORE client from getting a message twice when it calls {@code recover} just
 * after {@code acknowledge}.
 *
 * <p>By default {@code acknowledge} sends a commit and does not wait, but the broker answers all
 * the same. The client can take that answer for the one to its next request, which in {@code
 * recover} is to stop delivery. It then empties its buffer too early, and keeps a message that was
 * still on its way and that the broker will also send again. A paced consumer often has such a
 * message, so the answer that nobody waits for is left out.
 */
@ForReleases(since = "2.21")
public final class CommitHooks {
  /** A client that waits for the answer to a commit gives it another number. */
  private static final long NO_CORRELATION_ID = -1;

  private CommitHooks() {}

  /** Stands for the sending of the answer to any request of a session. */
  public static boolean answerIfAwaited(
      Channel channel,
      Packet answer,
      Object handler,
      @Nullable Packet request,
      Packet sameAnswer,
      boolean flushes,
      boolean closes) {
    try {
      if (request instanceof SessionCommitMessage_V2
          && request.getCorrelationID() == NO_CORRELATION_ID
          && answer.getType() == PacketImpl.NULL_RESPONSE
          && RUNTIME.features().gatesConsumers()) {
        return true;
      }
    } catch (Throwable fault) {
      LOG.fault("answering a commit", fault);
    }
    return channel.send(answer);
  }
}
