package sluice.policy.model;

import java.util.Locale;

/** What becomes of a dropped message. */
public enum DropAction {
  /** The broker's expiry path, with its dead-letter settings. */
  EXPIRE,
  DISCARD;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
