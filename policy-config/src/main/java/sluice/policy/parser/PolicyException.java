package sluice.policy.parser;

import sluice.policy.model.SourceLocation;
import sluice.spi.host.Printable;

/** A policy file that cannot be used. The message names the file, the line and the cause. */
public final class PolicyException extends RuntimeException {
  public final transient SourceLocation location;
  public final String reason;

  public PolicyException(SourceLocation location, String reason) {
    super(Printable.line(location + ": " + reason));
    this.location = location;
    this.reason = Printable.line(reason);
  }
}
