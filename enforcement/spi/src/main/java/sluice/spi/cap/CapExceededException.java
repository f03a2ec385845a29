package sluice.spi.cap;

/** Thrown when a cap refuses a subscriber. The message names the cap, and is for the client. */
public final class CapExceededException extends Exception {
  private static final long serialVersionUID = 1;

  public CapExceededException(String message) {
    super(message, null, false, false);
  }
}
