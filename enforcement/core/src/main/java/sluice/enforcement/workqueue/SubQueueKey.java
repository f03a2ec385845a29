package sluice.enforcement.workqueue;

import org.jspecify.annotations.Nullable;
import sluice.spi.order.SortKey;

/** The sort key of a message in a scheduled queue. */
public final class SubQueueKey extends SortKey {
  final SubQueueRules rules;
  final long bytes;

  /** Its key under {@code replace.quiet}; null if it waits for no newer message. */
  final @Nullable String quietKey;

  final long quietNanos;

  /** How long it had waited in other brokers, if its rules depend on its age. */
  final long carriedAgeNanos;

  public SubQueueKey(
      SubQueueRules rules,
      @Nullable String group,
      int backlog,
      long bytes,
      @Nullable String quietKey,
      long quietNanos,
      long carriedAgeNanos) {
    super(rules.level, rules.id(), group, true, backlog);
    this.rules = rules;
    this.bytes = bytes;
    this.quietKey = quietKey;
    this.quietNanos = quietNanos;
    this.carriedAgeNanos = carriedAgeNanos;
  }

  @Override
  public boolean mayBeHeld() {
    for (SubQueueRules atAge = rules; atAge != null; atAge = atAge.older) {
      if (atAge.pausedBy != null || !atAge.rateLimits.isEmpty()) {
        return true;
      }
    }
    return quietKey != null;
  }
}
