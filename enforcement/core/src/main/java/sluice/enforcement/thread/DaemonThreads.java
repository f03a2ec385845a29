package sluice.enforcement.thread;

import java.lang.reflect.Field;
import java.security.AccessController;
import java.security.PrivilegedAction;

/**
 * Makes threads that keep neither the JVM alive nor a host's class loader. A new thread would
 * otherwise inherit its creator's group, context loader, inheritable thread-locals and, before Java
 * 24, the protection domains of its stack.
 */
public final class DaemonThreads {
  private DaemonThreads() {}

  @SuppressWarnings({"removal", "ThreadPriorityCheck"})
  public static Thread create(String job, Runnable work) {
    Thread thread =
        AccessController.doPrivileged(
            (PrivilegedAction<Thread>) () -> withoutInheritance(work, "sluice-" + job));
    thread.setDaemon(true);
    thread.setPriority(Thread.NORM_PRIORITY);
    thread.setContextClassLoader(DaemonThreads.class.getClassLoader());
    return thread;
  }

  private static Thread withoutInheritance(Runnable work, String name) {
    ThreadGroup root = Thread.currentThread().getThreadGroup();
    while (root.getParent() != null) {
      root = root.getParent();
    }
    try {
      return Thread.class
          .getConstructor(
              ThreadGroup.class, Runnable.class, String.class, long.class, boolean.class)
          .newInstance(root, work, name, 0L, false);
    } catch (ReflectiveOperationException onJava8) {
      return disinherited(new Thread(root, work, name));
    }
  }

  private static Thread disinherited(Thread thread) {
    try {
      Field inherited = Thread.class.getDeclaredField("inheritableThreadLocals");
      inherited.setAccessible(true);
      inherited.set(thread, null);
    } catch (ReflectiveOperationException | SecurityException unusualJvm) {
      // The thread works all the same.
    }
    return thread;
  }
}
