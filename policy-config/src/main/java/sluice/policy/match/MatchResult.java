package sluice.policy.match;

import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.MessageView;

/**
 * One way in which a {@code when} matches a client and address: how specific the match is, and
 * which test is left for each message.
 */
public final class MatchResult {
  static final MatchResult EVERYTHING = new MatchResult(0, 0, false, null);

  public final int keys;
  public final int literals;

  /** Whether an {@code operation} key took part. */
  public final boolean namesOperation;

  /** The test that each message must still pass, or null if all messages match. */
  public final @Nullable Predicate<MessageView> test;

  MatchResult(
      int keys, int literals, boolean namesOperation, @Nullable Predicate<MessageView> test) {
    this.keys = keys;
    this.literals = literals;
    this.namesOperation = namesOperation;
    this.test = test;
  }

  MatchResult and(MatchResult other) {
    Predicate<MessageView> both =
        test == null ? other.test : other.test == null ? test : test.and(other.test);
    return new MatchResult(
        keys + other.keys, literals + other.literals, namesOperation || other.namesOperation, both);
  }
}
