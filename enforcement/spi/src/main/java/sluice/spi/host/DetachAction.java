package sluice.spi.host;

/**
 * Undoes one change that Sluice has made inside its host, so that a detach can remove the hooks.
 */
public interface DetachAction {
  /**
   * Tries to undo the change, with no lock held and no policy in force. False if it is too early.
   */
  boolean handBack() throws Exception;
}
