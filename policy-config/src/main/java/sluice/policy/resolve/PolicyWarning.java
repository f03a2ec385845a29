package sluice.policy.resolve;

import sluice.policy.model.SourceLocation;

/** A warning about something in a valid policy file that its author is unlikely to have meant. */
public final class PolicyWarning {
  public final SourceLocation location;
  public final String message;

  PolicyWarning(SourceLocation location, String message) {
    this.location = location;
    this.message = message;
  }
}
