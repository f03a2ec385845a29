package sluice.policy.match;

import java.util.ArrayList;
import java.util.Collection;
import java.util.Collections;
import java.util.List;

/**
 * Java 10's {@code List.copyOf} for Java 8. The copies use little memory, since every consumer
 * keeps a dozen lists, and most of them are empty or have one entry.
 */
public final class ImmutableLists {
  private ImmutableLists() {}

  public static <T> List<T> copyOf(Collection<T> items) {
    if (items.size() > 1) {
      return Collections.unmodifiableList(new ArrayList<>(items));
    }
    return items.isEmpty()
        ? Collections.emptyList()
        : Collections.singletonList(items.iterator().next());
  }
}
