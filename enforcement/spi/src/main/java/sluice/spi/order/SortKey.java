package sluice.spi.order;

import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The properties of a message that decide its position in a sorted queue. Immutable. */
public class SortKey {
  public static final int HIGHEST_LEVEL = 9;
  public static final int LEVELS = HIGHEST_LEVEL + 1;
  public static final int DEFAULT_LEVEL = 4;

  /**
   * Its level, from 0 to 9: its importance, or near that if the provider's own priorities count
   * too.
   */
  public final int level;

  /**
   * Its value of the {@code fair} property, or in a scheduled queue the name of its sub-queue; null
   * if the queue has neither.
   */
  public final @Nullable String tenant;

  public final @Nullable String group;

  /** Whether anything in this queue could belong behind it. */
  public final boolean canOvertake;

  /** Tells apart the provider's backlogs, which keep no order between them. */
  public final int backlog;

  public SortKey(
      int level,
      @Nullable String tenant,
      @Nullable String group,
      boolean canOvertake,
      int backlog) {
    this.level = level;
    this.tenant = tenant;
    this.group = group;
    this.canOvertake = canOvertake;
    this.backlog = backlog;
  }

  /** Whether its place follows from its level alone, so that nothing need be remembered for it. */
  public boolean isPlain() {
    return tenant == null && group == null;
  }

  /** The key that all messages of its level and tenant share, whatever their groups. */
  public SortKey withoutGroup() {
    return new SortKey(level, tenant, null, canOvertake, backlog);
  }

  /** Whether a backlog must remember such a message, so that no later one passes it. */
  public boolean leavesMark() {
    return canOvertake || group != null;
  }

  /** Whether a pause or a limit can hold its messages while others of their queue go. */
  public boolean mayBeHeld() {
    return false;
  }

  @Override
  public final boolean equals(@Nullable Object other) {
    if (!(other instanceof SortKey)) {
      return false;
    }
    SortKey sortKey = (SortKey) other;
    return level == sortKey.level
        && Objects.equals(tenant, sortKey.tenant)
        && Objects.equals(group, sortKey.group)
        && canOvertake == sortKey.canOvertake
        && backlog == sortKey.backlog;
  }

  @Override
  public final int hashCode() {
    return (level * 31 + Objects.hashCode(tenant)) * 31 + Objects.hashCode(group);
  }
}
