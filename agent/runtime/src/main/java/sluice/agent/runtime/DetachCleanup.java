package sluice.agent.runtime;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * Tracks the changes that Sluice has made inside its host, which a detach must undo before it can
 * remove the hooks.
 */
public final class DetachCleanup {
  /** Undoes one such change. It is held weakly, by identity. */
  public interface Action {
    /**
     * Tries to undo the change, with no lock held and no policy in force. False if it is too early.
     */
    boolean handBack() throws Exception;
  }

  private static final Set<Action> ALL =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private DetachCleanup() {}

  public static void add(Action action) {
    ALL.add(action);
  }

  /** Tries every action, and returns how many remain. */
  public static int handBack() {
    for (Action action : ALL.toArray(new Action[0])) {
      ALL.remove(action); // Beforehand, so that one which is added again meanwhile stays.
      boolean done = false;
      try {
        done = action.handBack();
      } catch (Exception | LinkageError fault) {
        Log.fault("detaching", fault);
      }
      if (!done) {
        ALL.add(action);
      }
    }
    return ALL.size();
  }
}
