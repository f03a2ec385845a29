package sluice.enforcement.workqueue;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;

/** Links the waiting messages of each message group in their order. Guarded by its scheduler. */
final class MessageGroups {
  /** Roughly the heap that a group takes, without the characters of its name. */
  private static final int GROUP_BYTES = 128;

  private final Map<String, Group> byName = new HashMap<>();
  private final MemoryLease lease;

  static final class Group {
    private final String name;
    private @Nullable ScheduledMessage first;
    private @Nullable ScheduledMessage last;

    private Group(String name) {
      this.name = name;
    }
  }

  MessageGroups(MemoryLease lease) {
    this.lease = lease;
  }

  void add(ScheduledMessage message, String name) {
    Group group = byName.get(name);
    if (group == null) {
      group = new Group(name);
      byName.put(name, group);
      lease.force(GROUP_BYTES + name.length());
    }
    // A new message belongs at the end, and one that came back near the start.
    ScheduledMessage later = message.order < 0 ? group.first : null;
    while (later != null && ScheduledMessage.IN_ORDER.compare(later, message) < 0) {
      later = later.laterInGroup;
    }
    message.group = group;
    link(group, later == null ? group.last : later.earlierInGroup, message);
    link(group, message, later);
  }

  void remove(ScheduledMessage message) {
    Group group = message.group;
    if (group != null) {
      link(group, message.earlierInGroup, message.laterInGroup);
      message.group = null;
      message.earlierInGroup = null;
      message.laterInGroup = null;
      if (group.first == null) {
        byName.remove(group.name);
        lease.give(GROUP_BYTES + group.name.length());
      }
    }
  }

  private static void link(
      Group group, @Nullable ScheduledMessage earlier, @Nullable ScheduledMessage later) {
    if (earlier == null) {
      group.first = later;
    } else {
      earlier.laterInGroup = later;
    }
    if (later == null) {
      group.last = earlier;
    } else {
      later.earlierInGroup = earlier;
    }
  }
}
