package sluice.agent.runtime;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import sluice.spi.host.DetachAction;
import sluice.spi.host.Log;

/**
 * Tracks the changes that Sluice has made inside its host, which a detach must undo before it can
 * remove the hooks.
 */
public final class DetachCleanup {
  private final Set<DetachAction> all =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  private final Log log;

  DetachCleanup(Log log) {
    this.log = log;
  }

  void add(DetachAction action) {
    all.add(action);
  }

  /** Tries every action, and returns how many remain. */
  public int handBack() {
    for (DetachAction action : all.toArray(new DetachAction[0])) {
      all.remove(action); // Beforehand, so that one which is added again meanwhile stays.
      boolean done = false;
      try {
        done = action.handBack();
      } catch (Exception | LinkageError fault) {
        log.fault("detaching", fault);
      }
      if (!done) {
        all.add(action);
      }
    }
    return all.size();
  }
}
