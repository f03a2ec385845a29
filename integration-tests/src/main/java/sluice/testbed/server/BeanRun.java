package sluice.testbed.server;

/** One call of a message-driven bean, whether or not its transaction then committed. */
public final class BeanRun {
  public final String queue;
  public final int id;
  public final int deliveryCount;

  /** The calls of all beans that were running as it began, with itself. */
  public final int running;

  /** By the server's clock. */
  public final long startNanos;

  /** Since its message was sent. */
  public final long latencyNanos;

  BeanRun(String line) {
    String[] words = line.split(" ", -1);
    queue = words[0];
    id = Integer.parseInt(words[1]);
    deliveryCount = Integer.parseInt(words[2]);
    running = Integer.parseInt(words[3]);
    startNanos = Long.parseLong(words[4]);
    latencyNanos = Long.parseLong(words[5]);
  }

  @Override
  public String toString() {
    return queue + " " + id + (deliveryCount > 1 ? " (delivery " + deliveryCount + ")" : "");
  }
}
