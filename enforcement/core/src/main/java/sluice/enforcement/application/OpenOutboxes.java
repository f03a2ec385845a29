package sluice.enforcement.application;

import java.util.ArrayList;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.thread.DaemonThreads;

/** The outboxes that are open. While there are any, a shutdown hook stands by to flush them. */
final class OpenOutboxes {
  private final Set<Outbox> open = ConcurrentHashMap.newKeySet();
  private volatile boolean any;
  private volatile boolean exiting;
  private @Nullable Thread atExit;

  boolean any() {
    return any;
  }

  boolean contains(Outbox outbox) {
    return open.contains(outbox);
  }

  boolean isExiting() {
    return exiting;
  }

  /** False if the JVM is exiting. */
  synchronized boolean add(Outbox outbox) {
    try {
      if (atExit == null) {
        Thread hook = DaemonThreads.create("flush", this::flushAll);
        Runtime.getRuntime().addShutdownHook(hook);
        atExit = hook;
      }
    } catch (IllegalStateException alreadyExiting) {
      exiting = true;
    }
    open.add(outbox);
    any = true;
    return !exiting;
  }

  synchronized void remove(Outbox outbox) {
    open.remove(outbox);
    any = !open.isEmpty();
    try {
      if (!any && atExit != null) {
        Runtime.getRuntime().removeShutdownHook(atExit);
        atExit = null;
      }
    } catch (IllegalStateException alreadyExiting) {
      exiting = true;
    }
  }

  private void flushAll() {
    synchronized (this) {
      exiting = true;
    }
    Outbox.flushAtExit(new ArrayList<>(open));
  }
}
