package sluice.policy.read;

import sluice.policy.model.Place;
import sluice.policy.text.Printable;

/** A policy file that cannot be used. The message names the file, the line and the cause. */
public final class PolicyException extends RuntimeException {
  public final transient Place place;
  public final String reason;

  public PolicyException(Place place, String reason) {
    super(Printable.line(place + ": " + reason));
    this.place = place;
    this.reason = Printable.line(reason);
  }
}
