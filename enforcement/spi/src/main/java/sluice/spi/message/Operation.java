package sluice.spi.message;

import java.util.Locale;

/** What a client is doing with a message. */
public enum Operation {
  PUBLISH,
  SUBSCRIBE,
  /** Browsing a queue. */
  QUERY,
  /**
   * Publishing a persistent message. Only policies name it; adapters report {@link #PUBLISH}
   * instead.
   */
  ARCHIVE;

  public boolean isDispatch() {
    return this == SUBSCRIBE || this == QUERY;
  }

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
