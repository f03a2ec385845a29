package sluice.policy.selector;

import org.jspecify.annotations.Nullable;

/** What a selector can read of a message. */
public interface Fields {
  /** A header (by its JMS name) or property: a String, Number or Boolean, or null if absent. */
  @Nullable Object field(String name);
}
