package sluice.agent.jms.adapter;

import org.jspecify.annotations.Nullable;
import sluice.agent.reflect.SideTable;

/**
 * Remembers the messages that have passed a limit and that the application still holds. The
 * application may give one to a listener of its own, as on an executor. By then the message may be
 * acknowledged, so it must not wait, and it has been charged already.
 */
final class ChargedMessages {
  private static final SideTable<Object, Boolean> ALL = new SideTable<>();

  private ChargedMessages() {}

  static void add(@Nullable Object message) {
    if (message != null) {
      ALL.put(message, null, true);
    }
  }

  static boolean contains(@Nullable Object message) {
    return message != null && ALL.get(message) != null;
  }
}
