package sluice.policy.model;

import org.jspecify.annotations.Nullable;
import sluice.policy.match.When;

/**
 * An entry of {@code links}: a group of consumers that share a network path with its own bandwidth.
 */
public final class Link {
  public final String name;
  public final SourceLocation location;
  public final When when;
  public final @Nullable Rate dispatch;

  public Link(String name, SourceLocation location, When when, @Nullable Rate dispatch) {
    this.name = name;
    this.location = location;
    this.when = when;
    this.dispatch = dispatch;
  }
}
