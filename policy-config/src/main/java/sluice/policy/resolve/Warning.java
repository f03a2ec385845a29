package sluice.policy.resolve;

import sluice.policy.model.Place;

/** Something in a valid file that its author is unlikely to have meant. */
public final class Warning {
  public final Place place;
  public final String message;

  Warning(Place place, String message) {
    this.place = place;
    this.message = message;
  }
}
