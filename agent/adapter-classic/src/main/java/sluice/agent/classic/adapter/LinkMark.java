package sluice.agent.classic.adapter;

import static sluice.agent.classic.adapter.RuntimeAccess.LOG;
import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import org.apache.activemq.command.BrokerId;
import org.apache.activemq.command.Message;

/**
 * Tells the broker at the far end of a bridge that a message comes from a broker with Sluice, and
 * how old it is. Its importance code travels in the header where {@link MessageOrigin} stores it.
 *
 * <p>The mark is a negative {@code brokerOutTime}. Every broker overwrites that header as it
 * dispatches a message. So no consumer sees the mark, and no client can send one through a broker
 * without Sluice.
 */
public final class LinkMark {
  private LinkMark() {}

  /** The hook, on the bridge's own copy of the message. */
  public static void setPathAndMark(Message copy, BrokerId[] path, Object bridge) {
    copy.setBrokerPath(path);
    try {
      if (RUNTIME.features().ranksPublications() || RUNTIME.features().usesAges()) {
        long arrived = copy.getBrokerInTime();
        long here = arrived == 0 ? 0 : Math.max(0, System.currentTimeMillis() - arrived);
        copy.setBrokerOutTime(-1 - here - MessageOrigin.carriedMillisOf(copy));
      }
    } catch (Throwable fault) {
      LOG.fault("marking a message for another broker", fault);
    }
  }

  public static boolean isOn(Message message) {
    return message.getBrokerOutTime() < 0;
  }

  /** The age in a message's mark. */
  public static long ageMillisOf(Message marked) {
    return -1 - marked.getBrokerOutTime();
  }

  /** The importance code that a marked message came with. */
  public static int codeOf(Message marked) {
    return MessageOrigin.codeOf(marked);
  }
}
