package sluice.agent.runtime;

import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;

/**
 * What Sluice has put into its host, or taken from it, and must hand back before the hooks can go.
 */
public final class Leftovers {
  /** One such thing. It is held weakly, by identity. */
  public interface Leftover {
    /** Tries to undo it, with no lock held and no policy in force. False if it is too early. */
    boolean handBack() throws Exception;
  }

  private static final Set<Leftover> ALL =
      Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));

  private Leftovers() {}

  public static void add(Leftover leftover) {
    ALL.add(leftover);
  }

  /** Returns how many remain. */
  public static int handBack() {
    for (Leftover leftover : ALL.toArray(new Leftover[0])) {
      ALL.remove(leftover); // Beforehand, so that one which is added again meanwhile stays.
      boolean done = false;
      try {
        done = leftover.handBack();
      } catch (Exception | LinkageError fault) {
        Log.fault("detaching", fault);
      }
      if (!done) {
        ALL.add(leftover);
      }
    }
    return ALL.size();
  }
}
