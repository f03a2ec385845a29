package sluice.enforcement.drop;

import org.jspecify.annotations.Nullable;
import sluice.policy.match.Address;
import sluice.policy.match.MessageView;

/** A message in its line, for as long as one survey and its drops take. */
public interface WaitingMessage extends MessageView {
  Address address();

  /** Tells it from the others in its line. A later arrival mostly has a higher one. */
  long stamp();

  long wireBytes();

  /**
   * Whether it is in a group or has been with a consumer, so that nothing replaces it and it
   * replaces nothing.
   */
  boolean isPinned();

  /** The key of its producer's client; null if that is not known. */
  @Nullable String publisher();

  /** Equal for two messages if one may take the other's place. */
  Object standing();

  /** For one that was there before Sluice looked: its age as the provider has it, or 0. */
  default long storedAgeNanos() {
    return 0;
  }
}
