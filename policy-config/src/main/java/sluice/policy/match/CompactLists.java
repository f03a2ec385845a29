package sluice.policy.match;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/**
 * Makes unmodifiable lists that use little memory. Every consumer keeps a dozen lists, and most of
 * them are empty or have one entry.
 */
public final class CompactLists {
  private CompactLists() {}

  /** An unmodifiable copy that takes as little memory as it can. */
  public static <T> List<T> copyOf(Collection<T> items) {
    if (items.size() > 1) {
      return Collections.unmodifiableList(new ArrayList<>(items));
    }
    return items.isEmpty()
        ? Collections.emptyList()
        : Collections.singletonList(items.iterator().next());
  }
}
