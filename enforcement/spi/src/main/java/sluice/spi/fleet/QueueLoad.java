package sluice.spi.fleet;

/** How busy one of a broker's queues is, for other brokers that could send to it. Immutable. */
public final class QueueLoad {
  public static final QueueLoad UNKNOWN = new QueueLoad(0, -1, Workers.SELECTIVE);

  /** What its own consumers are like. */
  public enum Workers {
    /** It has none, so it can only pass messages on. */
    NONE,
    /** They take any message, so a backlog means that they are busy. */
    TAKE_ANY,
    /** Selectors or the policy may leave one of them idle beside a backlog. */
    SELECTIVE
  }

  /** The messages that are not yet dispatched. */
  public final long waiting;

  /** How many it has received since the broker started; -1 if that is not known. */
  public final long arrivals;

  public final Workers workers;

  public QueueLoad(long waiting, long arrivals, Workers workers) {
    this.waiting = waiting;
    this.arrivals = arrivals;
    this.workers = workers;
  }
}
