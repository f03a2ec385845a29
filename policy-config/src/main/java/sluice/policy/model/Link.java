package sluice.policy.model;

import org.jspecify.annotations.Nullable;
import sluice.policy.match.When;

/** Consumers that share a narrower pipe. */
public final class Link {
  public final String name;
  public final Place place;
  public final When when;
  public final @Nullable Rate dispatch;

  public Link(String name, Place place, When when, @Nullable Rate dispatch) {
    this.name = name;
    this.place = place;
    this.when = when;
    this.dispatch = dispatch;
  }
}
