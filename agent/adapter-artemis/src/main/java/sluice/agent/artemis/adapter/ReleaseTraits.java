package sluice.agent.artemis.adapter;

import org.apache.activemq.artemis.core.server.ActiveMQServer;
import sluice.agent.artemis.ArtemisInstrumentation;
import sluice.agent.instrument.BrokerRelease;

/**
 * The ways in which old releases of Artemis work differently. A method that they merely lack is in
 * the package {@code backport} instead.
 */
public final class ReleaseTraits {
  private static final BrokerRelease RELEASE =
      BrokerRelease.of(new ArtemisInstrumentation(), ActiveMQServer.class.getClassLoader());

  /** Whether it reads its page files through page caches, which 2.24 replaced. */
  public static final boolean HAS_PAGE_CACHES = RELEASE.isBefore("2.24");

  /** Whether an address can have a {@code page-full-policy}. */
  public static final boolean HAS_PAGE_LIMITS = !RELEASE.isBefore("2.28");

  /** Whether it knows of a producer before that has sent. Only then is a redirect safe. */
  public static final boolean KNOWS_IDLE_PRODUCERS = !RELEASE.isBefore("2.28");

  /** Whether a CORE connection tells it the client id, which is otherwise a note on a session. */
  public static final boolean LEARNS_CORE_CLIENT_IDS = !RELEASE.isBefore("2.18");

  /** Whether a connection keeps the subject that was authenticated on it. */
  public static final boolean KEEPS_SUBJECTS = !RELEASE.isBefore("2.25");

  /** Whether an OpenWire connection notes that the broker has stopped reading from it. */
  public static final boolean NOTES_BLOCKED_READS = !RELEASE.isBefore("2.19");

  /** Whether it may answer an AMQP drain between two frames of a large message. */
  public static final boolean DRAINS_DURING_LARGE_MESSAGES = RELEASE.isBefore("2.31");

  /** Whether its bridges can tell their settings. */
  public static final boolean KNOWS_BRIDGE_SETTINGS = !RELEASE.isBefore("2.21");

  /**
   * Whether it copies a message, with any large body, before it knows that another broker will take
   * it. Each refusal would then leave a file behind.
   */
  public static final boolean COPIES_BEFORE_REDISTRIBUTING = RELEASE.isBefore("2.29");

  /** Whether a list may index a message that is put into its middle under the wrong node. */
  public static final boolean MISINDEXES_INSERTIONS = RELEASE.isBefore("2.28");

  private ReleaseTraits() {}
}
