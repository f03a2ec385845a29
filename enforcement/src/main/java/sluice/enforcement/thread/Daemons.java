package sluice.enforcement.thread;

/** Makes threads that keep neither the JVM alive nor a host's class loader. */
public final class Daemons {
  private Daemons() {}

  public static Thread create(String job, Runnable work) {
    Thread thread = new Thread(work, "sluice-" + job);
    thread.setDaemon(true);
    thread.setContextClassLoader(Daemons.class.getClassLoader());
    return thread;
  }
}
