package sluice.enforcement.race;

import org.jetbrains.lincheck.Lincheck;

/** Lincheck's model checker, which picks each interleaving itself and repeats from run to run. */
final class Race {
  interface Script {
    void run() throws InterruptedException;
  }

  private Race() {}

  /**
   * A script fails by throwing, or by never ending. Races on plain fields go unseen here, so those
   * need a class of operations.
   */
  static void explore(int interleavings, Script script) {
    Lincheck.runConcurrentTest(
        interleavings,
        () -> {
          try {
            script.run();
          } catch (InterruptedException unexpected) {
            throw new AssertionError(unexpected);
          }
        });
  }

  /** Runs the first here, and each other on a thread of its own. */
  static void together(Runnable first, Runnable... others) throws InterruptedException {
    Thread[] threads = new Thread[others.length];
    for (int i = 0; i < threads.length; i++) {
      threads[i] = new Thread(others[i]);
      threads[i].start();
    }
    first.run();
    for (Thread thread : threads) {
      thread.join();
    }
  }

  /** The checker would instrument an assertion library, and switch threads inside it. */
  static void check(boolean holds, String claim) {
    if (!holds) {
      throw new AssertionError("not so: " + claim);
    }
  }
}
