package sluice.testbed.fault;

import java.util.Collections;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.locks.LockSupport;
import org.jspecify.annotations.Nullable;

/** What a sabotaged copy of the agent calls. It does nothing until a system property says so. */
public final class Trap {
  /** One in this many calls from a hook into Sluice throws. */
  public static final String HOOKS = "trap.hooks";

  /** {@code throws}, {@code hangs} or {@code dies}, once. */
  public static final String SCHEDULER = "trap.scheduler";

  /** The policy file is looked at this many times as often. */
  public static final String WATCHER = "trap.watcher";

  /** On Classic, a message that mentions this text dawdles between its gate and its connection. */
  public static final String SLOW_SEND = "trap.slow.send";

  /** Starts the line that names a place where it has thrown. */
  public static final String SPRUNG = "trap: sprung in ";

  private static final Set<String> sprung = Collections.newSetFromMap(new ConcurrentHashMap<>());
  private static long lastNanos;
  private static long watcherNanos;

  private Trap() {}

  /** A place throws the first time that it can, so that rare ones are tried too. */
  public static void inHook(String place) {
    int oneIn = Integer.getInteger(HOOKS, 0);
    // After a fault in its start-up, Sluice would have no part in the rest of the test.
    if (oneIn == 0 || place.endsWith("/BrokerHooks.starting")) {
      return;
    }
    if (sprung.add(place)) {
      System.err.println(SPRUNG + place);
    } else if (ThreadLocalRandom.current().nextInt(oneIn) != 0) {
      return;
    }
    throw new IllegalStateException("injected");
  }

  /** Between the grant of a turn and its wake, where the most is half done. */
  public static void inScheduler() {
    if (System.getProperties().remove(SCHEDULER, "throws")) {
      throw new IllegalStateException("injected");
    }
    if (System.getProperties().remove(SCHEDULER, "hangs")) {
      while (true) {
        LockSupport.park();
      }
    }
  }

  /** As if the thread lost its CPU just after a message has passed its gate. */
  public static void afterGate(@Nullable Object message) throws InterruptedException {
    String text = System.getProperty(SLOW_SEND);
    if (text != null && String.valueOf(message).contains(text)) {
      Thread.sleep(30);
    }
  }

  /** Outside all that catches. */
  public static void aroundScheduler() {
    if (System.getProperties().remove(SCHEDULER, "dies")) {
      Thread.currentThread().setUncaughtExceptionHandler((thread, cause) -> {});
      throw new AssertionError("injected");
    }
  }

  public static long watcherClock(long nowNanos) {
    watcherNanos += (nowNanos - lastNanos) * Integer.getInteger(WATCHER, 1);
    lastNanos = nowNanos;
    return watcherNanos;
  }

  public static long watcherSleep(long nanos) {
    return nanos / Integer.getInteger(WATCHER, 1);
  }
}
