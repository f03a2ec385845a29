package sluice.agent.classic.adapter;

import org.apache.activemq.advisory.AdvisorySupport;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.command.ActiveMQDestination;
import org.apache.activemq.command.Message;

/**
 * Records in a message what is known only when it is sent: a code for the importance that its
 * producer gives it, how long it has waited in other brokers, and which of its headers are only
 * that producer's claim.
 *
 * <p>The record is in the header {@code arrival}, which is stored but which neither the broker nor
 * JMS uses.
 */
public final class MessageOrigin {
  private static final long IN_USE = 0x534c_5549_4345_0000L;
  private static final int NOTE_BITS = 0xffff;

  /** Takes the place of {@link #IN_USE} if the 32 bits above the note hold an age. */
  private static final long WITH_AGE = 0x534d_0000_0000_0000L;

  private static final int AGE_SHIFT = 16;
  private static final long LONGEST_AGE_MILLIS = 0xffff_ffffL;
  private static final int CODE_BITS = 0x3f;

  /**
   * Set if the message came to an advisory topic over a connection, and so is not the broker's own.
   */
  private static final int IMITATION = 0x40;

  /**
   * If the message came with an original destination, a hash of the destination that it was sent
   * to. The broker replaces both destinations when it forwards the message.
   */
  private static final int TAG_BITS = 0xff80;

  private MessageOrigin() {}

  /**
   * Writes the record, in place of whatever the sender put in that header. Any connection can call
   * itself a broker, so one that does is believed only about the original destination, which {@link
   * DestinationConfiguration} must also confirm.
   */
  public static void note(Message message, ConnectionContext sender, int code, long carriedMillis) {
    int claims = claims(message);
    int note =
        code
            | (claims & IMITATION)
            | ((sender.isNetworkConnection() ? noteOf(message) : claims) & TAG_BITS);
    if (carriedMillis > 0) {
      message.setArrival(
          WITH_AGE | Math.min(carriedMillis, LONGEST_AGE_MILLIS) << AGE_SHIFT | note);
    } else if (note != noteOf(message) || hasAge(message.getArrival())) {
      message.setArrival(note == 0 ? 0 : IN_USE | note);
    }
  }

  static int codeOf(Message message) {
    return noteOf(message) & CODE_BITS;
  }

  static long carriedMillisOf(Message message) {
    long header = message.getArrival();
    return hasAge(header) ? (header >>> AGE_SHIFT) & LONGEST_AGE_MILLIS : 0;
  }

  static boolean imitatesAdvisory(Message message) {
    return (noteOf(message) & IMITATION) != 0;
  }

  /** Whether its original destination is still the one that its producer gave it. */
  static boolean claimsOrigin(Message message) {
    int tag = noteOf(message) & TAG_BITS;
    return tag != 0 && tag == tagOf(message.getDestination());
  }

  private static int claims(Message message) {
    ActiveMQDestination to = message.getDestination();
    if (to == null) {
      return 0; // The broker refuses it.
    }
    return (to.getPhysicalName().contains(AdvisorySupport.ADVISORY_TOPIC_PREFIX) ? IMITATION : 0)
        | (message.getOriginalDestination() != null ? tagOf(to) : 0);
  }

  private static int tagOf(ActiveMQDestination name) {
    int step = Integer.lowestOneBit(TAG_BITS);
    return (1 + Math.floorMod(name.getQualifiedName().hashCode(), TAG_BITS / step)) * step;
  }

  private static int noteOf(Message message) {
    long header = message.getArrival();
    return (header & ~NOTE_BITS) == IN_USE || hasAge(header) ? (int) (header & NOTE_BITS) : 0;
  }

  private static boolean hasAge(long header) {
    return (header & ~(LONGEST_AGE_MILLIS << AGE_SHIFT | NOTE_BITS)) == WITH_AGE;
  }
}
