package sluice.spi.dispatch;

/** How long the provider can keep a message back without harm. */
public enum Deferral {
  /** For as long as the policy asks. */
  ANY,
  /** Only for a shaper or a drop scan. The provider would discard messages if it waited longer. */
  BRIEF,
  /** Not at all. The message is only charged. */
  NONE
}
