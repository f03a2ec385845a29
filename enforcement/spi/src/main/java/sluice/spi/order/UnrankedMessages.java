package sluice.spi.order;

/**
 * The messages of one queue that wait in order of arrival because there was no memory for their
 * ranks. Later messages of their tenant or group must follow them, until all of those have gone.
 * Its owner guards it.
 */
public interface UnrankedMessages {
  /** Any thread may ask. */
  boolean isEmpty();

  /** Whether a new message must follow one of these, and so cannot have a rank. */
  boolean holds(SortKey sortKey);

  /** Adds a new message, and returns the level at whose tail it belongs. */
  int add(SortKey sortKey, long messageId);

  /**
   * For one without a rank that a consumer gave back. Returns its level, or -1 if it is unknown.
   */
  int returned(SortKey sortKey, long messageId);

  /** One without a rank has stopped waiting, though it may be given back. */
  void removed(SortKey sortKey, long messageId);

  void acknowledged(SortKey sortKey, long messageId);

  void clear();
}
