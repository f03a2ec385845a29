package sluice.enforcement.metrics;

import java.util.Locale;

/**
 * The stages of a message's way that are timed for a policy. The keys are stored in logs, and label
 * metrics.
 */
public enum TimerKind {
  /** In a broker, from a message's arrival to its acknowledgement: the wait that users feel. */
  TOTAL,
  /** How long a producer is held back. */
  SENDING,
  /** In a broker from arrival to dispatch; in an application at a listener's gate. */
  WAITING,
  /** In a broker, from dispatch to acknowledgement: on the link, in the prefetch and at work. */
  AT_CONSUMER,
  SHAPING,
  HANDLING,
  /** From JMSTimestamp until the application has the message. */
  END_TO_END,
  /** What {@link #SENDING} would have been under an observed policy. */
  WOULD_SEND,
  /** The same for {@link #WAITING}. */
  WOULD_WAIT;

  public final String key = name().toLowerCase(Locale.ROOT).replace('_', '-');
}
