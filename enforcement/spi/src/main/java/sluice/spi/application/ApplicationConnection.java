package sluice.spi.application;

/** One connection of an application, which may have sends queued in the background. */
public interface ApplicationConnection {
  /** Waits until its background sends are done. */
  void beforeClose();

  /**
   * Keeps Sluice from opening a session until {@link #afterStop}. A stop may block that while it
   * waits for a listener.
   */
  void beforeStop();

  void afterStop();
}
