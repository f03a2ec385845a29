package sluice.spi.order;

/** Says how far the messages of one queue or subscription can differ in where they belong. */
public interface SortOrder {
  /** The provider's own order. */
  SortOrder UNSORTED =
      new SortOrder() {
        @Override
        public boolean needsSorting() {
          return false;
        }

        @Override
        public boolean sortsWithinLevel() {
          return false;
        }
      };

  /** Whether one message could belong ahead of an earlier one. */
  boolean needsSorting();

  /** Whether that holds even among the messages of one level, so that only their ranks tell. */
  boolean sortsWithinLevel();

  /**
   * Whether a {@link QueueScheduler} should choose each next message. An adapter that makes none
   * sorts as far as {@link #needsSorting} says, and a message that must wait holds up the rest.
   */
  default boolean isScheduled() {
    return false;
  }

  /** Whether messages can leave in another order than the provider's own. */
  default boolean changesOrder() {
    return needsSorting() || isScheduled();
  }
}
