package sluice.agent.artemis.adapter.dispatch;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import io.netty.channel.Channel;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.ReleaseTraits;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.reflect.OptionalMembers;

/**
 * The broker's "no more messages" reply to one request of a client. It ends a receiveNoWait, a
 * drain or a browse, so it waits while Sluice holds a message for that client.
 */
final class EmptyReply {
  static final String TASK = "putting off an empty reply";

  /**
   * How long the reply waits for a consumer that is no browser. Short, because a timed receive ends
   * the same way, and an OpenWire pull blocks its connection.
   */
  private static final long NO_WAIT_GRACE_MILLIS = 250;

  /**
   * How long a browser's reply is checked again. Well under the minute that an AMQP client waits
   * for it.
   */
  private static final long BROWSER_PATIENCE_NANOS = SECONDS.toNanos(10);

  /** How often to check on a wait whose end nothing announces. */
  private static final long POLL_MILLIS = 20;

  /** The queue's executor, which also sends the consumer's messages. */
  private final Executor executor;

  private final Runnable answer;
  private final ServerConsumerImpl consumer;
  private final GatedConsumer gated;
  private final long admittedAtRequest;
  private final long pullsAtRequest;
  private final long requestNanos = System.nanoTime();

  EmptyReply(Executor executor, Runnable answer, ServerConsumerImpl consumer, GatedConsumer gated) {
    this.executor = executor;
    this.answer = answer;
    this.consumer = consumer;
    this.gated = gated;
    // The broker has already asked for the delivery, so the message may have gone by now.
    admittedAtRequest = gated.admittedAtPull();
    pullsAtRequest = gated.pulls();
  }

  /** Runs on the executor, after the broker's try at delivery. */
  void sendOrDelay() {
    AtomicBoolean waits = new AtomicBoolean(true);
    Runnable later = once(waits, checksAgainAfterWait() ? this::sendOrDelay : this::sendIfDue);
    try {
      if (isSuperseded()) {
        sendIfDue();
      } else if (gated.runAfterHold(later)) {
        if (!consumer.isBrowseOnly()) {
          AGENT.after(NO_WAIT_GRACE_MILLIS, later);
        }
      } else if (awaitsRestOfBrowse()) {
        AGENT.after(POLL_MILLIS, later);
      } else {
        sendIfDue();
      }
    } catch (RuntimeException | Error fault) {
      LOG.fault(TASK, fault);
      once(waits, this::sendIfDue).run();
    }
  }

  /**
   * Whether a CORE client has asked again, and so will ignore this reply. It must not wait for a
   * hold to end, since only one reply can, and the client needs the newer one.
   */
  private boolean isSuperseded() {
    return gated.speaks(WireSize.CORE) && gated.pulls() != pullsAtRequest;
  }

  /** Puts the work on the executor, unless something else has ended the wait. */
  private Runnable once(AtomicBoolean waits, Runnable work) {
    return () -> {
      if (waits.getAndSet(false)) {
        executor.execute(work);
      }
    };
  }

  /**
   * A CORE browser may skip the message that ended the hold, as expired, and still wait. An AMQP
   * drain that is answered just as the next message leaves can hang its client.
   */
  private boolean checksAgainAfterWait() {
    return consumer.isBrowseOnly() && (gated.speaks(WireSize.CORE) || isRequestRecent());
  }

  /**
   * Whether the broker has a further message for a CORE browser and cannot send it yet: a large one
   * is on its way, credit has run out, or the connection is full. If the client skips all before it
   * as expired, it would take the reply for the end.
   */
  private boolean awaitsRestOfBrowse() {
    return gated.speaks(WireSize.CORE)
        && BrokerInternals.hasMoreToBrowse(consumer)
        && !consumer.isClosed()
        && (isRequestRecent() || gated.wasHeldLately());
  }

  private boolean isRequestRecent() {
    return System.nanoTime() - requestNanos < BROWSER_PATIENCE_NANOS;
  }

  private void sendIfDue() {
    // A message answers an OpenWire pull, and a late "no more messages" would be taken for the next
    // one's.
    boolean answered = gated.speaks(WireSize.OPENWIRE) && gated.admitted() != admittedAtRequest;
    if (!answered && !consumer.isClosed()) {
      send();
    }
  }

  /**
   * Sends the reply, for AMQP on the connection's own thread. The broker ignores a drain that
   * arrives after it has answered the last one but before it has recorded that, which cannot happen
   * on that thread.
   */
  private void send() {
    Channel channel =
        gated.speaks(WireSize.AMQP)
            ? BrokerInternals.channelOf(BrokerInternals.sessionOf(consumer).getRemotingConnection())
            : null;
    if (channel != null && channel.isOpen()) {
      channel.eventLoop().execute(this::sendBetweenMessages);
    } else {
      answer.run();
    }
  }

  /** The rest of a large message could not be sent after a drain has taken the link's credit. */
  private void sendBetweenMessages() {
    if (!consumer.isClosed() && isAmidMessage(consumer.getProtocolContext())) {
      AGENT.after(POLL_MILLIS, this::send);
    } else {
      answer.run();
    }
  }

  /**
   * Whether a message has been handed to the AMQP engine and not all of its frames are written, as
   * with a converted one; or an old release is sending a large one piece by piece.
   */
  private static boolean isAmidMessage(Object link) {
    Object unwritten = OptionalMembers.read(link, "sender", "getQueued()");
    return (unwritten instanceof Integer && (Integer) unwritten > 0)
        || (ReleaseTraits.DRAINS_DURING_LARGE_MESSAGES
            && Boolean.TRUE.equals(OptionalMembers.read(link, "hasLarge")));
  }
}
