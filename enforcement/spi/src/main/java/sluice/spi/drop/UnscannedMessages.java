package sluice.spi.drop;

/** The messages of a queue or subscription that lie behind those that a drop scan has examined. */
public interface UnscannedMessages<T extends WaitingMessage> {
  /** A search for messages to drop. */
  interface Search<T> {
    /** Messages that are sorted at this level or above are of no interest. */
    int belowLevel();

    /** Equal for searches that look for the same messages. */
    Object target();

    /** How many such messages it has been offered, whether or not it could take them. */
    int matches();

    boolean wantsMore();

    /** True if the message is to be dropped. */
    boolean takes(T message);
  }

  /**
   * Offers those messages, each level's in its order, while the search wants more. Returns false if
   * some of them could not be reached.
   */
  boolean offerTo(Search<T> search);

  /**
   * At least the size of all waiting messages, those at the head too, by the broker's own count.
   */
  default long mostBytes() {
    return Long.MAX_VALUE;
  }
}
