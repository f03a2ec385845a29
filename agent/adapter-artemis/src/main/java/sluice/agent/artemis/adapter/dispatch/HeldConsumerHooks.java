package sluice.agent.artemis.adapter.dispatch;

import static java.util.concurrent.TimeUnit.SECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.AGENT;
import static sluice.agent.artemis.adapter.RuntimeAccess.LOG;

import io.netty.channel.Channel;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.activemq.artemis.core.server.Consumer;
import org.apache.activemq.artemis.core.server.Queue;
import org.apache.activemq.artemis.core.server.impl.ServerConsumerImpl;
import sluice.agent.artemis.adapter.BrokerInternals;
import sluice.agent.artemis.adapter.ReleaseTraits;
import sluice.agent.artemis.adapter.WireSize;
import sluice.agent.reflect.OptionalMembers;

/**
 * Hooks that keep the broker from treating a consumer that Sluice holds as slow, or as having no
 * messages left.
 */
public final class HeldConsumerHooks {
  /**
   * How long an empty reply is delayed. Short, because a timed receive ends the same way, and an
   * OpenWire pull blocks its connection.
   */
  private static final long NO_WAIT_GRACE_MILLIS = 250;

  /** Well under the minute that a client waits for its drain. */
  private static final long DRAIN_NANOS = SECONDS.toNanos(10);

  private static final long LARGE_MESSAGE_CHECK_MILLIS = 20;

  private HeldConsumerHooks() {}

  /**
   * Delays the broker's "no more messages" reply until the held message has been sent; except for a
   * browser, only briefly. The broker sends that reply after a try at delivery, and it ends a
   * receiveNoWait, a drain or a browse.
   */
  public static void answerWhenNotHeld(
      Executor executor, Runnable answer, ServerConsumerImpl consumer) {
    Runnable work = answer;
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      work = gated == null ? answer : whenNotHeld(executor, answer, consumer, gated);
    } catch (Throwable fault) {
      LOG.fault("putting off an empty reply", fault);
    }
    executor.execute(work);
  }

  private static Runnable whenNotHeld(
      Executor executor, Runnable answer, ServerConsumerImpl consumer, GatedConsumer gated) {
    // The broker has already asked for the delivery, so the message may have gone by now.
    long admittedBefore = gated.admittedAtPull();
    Runnable ifStillDue =
        () -> {
          // A message answers an OpenWire pull, and a late "no more messages" would be taken for
          // the next one's.
          boolean answered = gated.speaks(WireSize.OPENWIRE) && gated.admitted() != admittedBefore;
          if (!answered && !consumer.isClosed()) {
            give(answer, consumer, gated);
          }
        };
    long since = System.nanoTime();
    Runnable look = () -> answerOrDelay(executor, ifStillDue, consumer, gated, since);
    return consumer.isBrowseOnly() ? afterNextMessages(executor, look) : look;
  }

  /**
   * A task that puts the work at the end of the executor's queue once more. A large message that is
   * just ending queues the rest of a browse behind what was queued while it was being sent.
   */
  private static Runnable afterNextMessages(Executor executor, Runnable work) {
    return () -> executor.execute(work);
  }

  /**
   * Sends the reply, for AMQP on the connection's own thread. The broker ignores a drain that
   * arrives after it has answered the last one but before it has recorded that, which cannot happen
   * on that thread.
   */
  private static void give(Runnable answer, ServerConsumerImpl consumer, GatedConsumer gated) {
    Channel channel =
        gated.speaks(WireSize.AMQP)
            ? BrokerInternals.channelOf(BrokerInternals.sessionOf(consumer).getRemotingConnection())
            : null;
    if (channel != null && channel.isOpen()) {
      channel.eventLoop().execute(() -> answerBetweenMessages(answer, consumer, gated));
    } else {
      answer.run();
    }
  }

  /** The rest of a large message could not be sent after a drain has taken the link's credit. */
  private static void answerBetweenMessages(
      Runnable answer, ServerConsumerImpl consumer, GatedConsumer gated) {
    if (!consumer.isClosed() && isAmidMessage(consumer.getProtocolContext())) {
      AGENT.after(LARGE_MESSAGE_CHECK_MILLIS, () -> give(answer, consumer, gated));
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

  private static void answerOrDelay(
      Executor executor,
      Runnable answer,
      ServerConsumerImpl consumer,
      GatedConsumer gated,
      long sinceNanos) {
    // A CORE browser may skip the message that ended the hold, as expired, and still wait.
    // An AMQP drain that is answered just as the next message leaves can hang its client.
    boolean looksAgain =
        consumer.isBrowseOnly()
            && (gated.speaks(WireSize.CORE) || System.nanoTime() - sinceNanos < DRAIN_NANOS);
    AtomicBoolean due = new AtomicBoolean(true);
    Runnable once =
        () -> {
          if (due.getAndSet(false)) {
            executor.execute(
                looksAgain
                    ? afterNextMessages(
                        executor,
                        () -> answerOrDelay(executor, answer, consumer, gated, sinceNanos))
                    : answer);
          }
        };
    try {
      if (consumer.isBrowseOnly() && awaitsLargeMessage(consumer, gated, sinceNanos)) {
        AGENT.after(LARGE_MESSAGE_CHECK_MILLIS, once);
      } else if (!gated.runAfterHold(once)) {
        answer.run();
      } else if (!consumer.isBrowseOnly()) {
        AGENT.after(NO_WAIT_GRACE_MILLIS, once);
      }
    } catch (RuntimeException | Error fault) {
      LOG.fault("putting off an empty reply", fault);
      once.run();
    }
  }

  /**
   * Whether a browser is not done with a large message. It asks for more before it has returned the
   * credit for one. It may also skip one as expired, and would take the reply for the end.
   */
  private static boolean awaitsLargeMessage(
      ServerConsumerImpl browser, GatedConsumer gated, long sinceNanos) {
    boolean isRecent = System.nanoTime() - sinceNanos < DRAIN_NANOS;
    return (isRecent && gated.loan.isInDebt())
        || (BrokerInternals.isAmidLargeMessage(browser) && (isRecent || gated.wasHeldLately()));
  }

  /**
   * A queue stops at a message whose group's owner is held. Its other consumers are then offered
   * nothing, and so are never refused themselves.
   */
  private static boolean waitsBehindAnother(ServerConsumerImpl consumer) {
    Queue queue = consumer.getQueue();
    if (queue.getGroupCount() == 0) {
      return false;
    }
    for (Consumer other : queue.getConsumers()) {
      GatedConsumer gated = GatedConsumers.find(other);
      if (gated != null && gated.wasHeldLately()) {
        return consumer.getMessagesInTransit() <= 1;
      }
    }
    return false;
  }

  /** The slow-consumer policy judges a period only if Sluice held nothing back in it. */
  public static float rateUnlessHeld(ServerConsumerImpl consumer, Object reaper) {
    float rate = consumer.getRate();
    try {
      GatedConsumer gated = GatedConsumers.find(consumer);
      return (gated != null && gated.wasHeldSinceLastAsked())
              || (gated != null
                  && gated.waitsForScheduler()
                  && consumer.getMessagesInTransit() <= 1)
              || waitsBehindAnother(consumer)
          ? Float.MAX_VALUE
          : rate;
    } catch (Throwable fault) {
      LOG.fault("sparing a held consumer", fault);
      return rate;
    }
  }
}
