package sluice.policy.model;

import org.jspecify.annotations.Nullable;
import sluice.policy.match.When;
import sluice.policy.text.Printable;

/** One entry of {@code policies}. A setting that it leaves out is null. */
public final class Policy {
  /** The given name, or else the place. */
  public final String name;

  public final Place place;

  /** Its own conditions, and the scope of its file if that is an included one. */
  public final When when;

  public final boolean included;
  public final int precedence;
  public final @Nullable Importance importance;
  public final @Nullable Limit limit;
  public final @Nullable Rate guarantee;

  public Policy(
      @Nullable String name,
      Place place,
      When when,
      boolean included,
      int precedence,
      @Nullable Importance importance,
      @Nullable Limit limit,
      @Nullable Rate guarantee) {
    this.name = name != null ? name : place.toString();
    this.place = place;
    this.when = when;
    this.included = included;
    this.precedence = precedence;
    this.importance = importance;
    this.limit = limit;
    this.guarantee = guarantee;
  }

  /** The name and the place, for a message to the operator. */
  @Override
  public String toString() {
    return name.equals(place.toString())
        ? "the policy at " + place
        : Printable.quoted(name) + " (" + place + ")";
  }
}
