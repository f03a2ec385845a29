package sluice.spi.fleet;

/**
 * Says whether the workers of a queue at another broker of the fleet are ready for more, so that a
 * backlog stays where it is until some worker is. Brokers are named by the provider's ids. Any
 * thread may call, under any lock.
 */
public interface RemoteWorkers {
  /**
   * Whether it is known how busy the workers of that queue are. The policy must give them a window,
   * or their prefetch buffers would hide the backlog. Unless this holds for all brokers that take
   * from a queue, leave its messages to the provider.
   */
  boolean areKnownAt(String broker, String queue);

  /** Whether any broker tells of its queues. Takes no lock. */
  boolean areKnown();

  /**
   * Whether a message may go to that queue now; always so if its workers are not known.
   *
   * @param wake runs once after a refusal, when that may have changed. It must not block.
   */
  boolean haveRoom(String broker, String queue, Runnable wake);

  /** Notes that a message goes there. */
  void sent(String broker, String queue);

  /** Notes that one goes there without asking, since no other consumer could take it. */
  void relayed(String broker, String queue);
}
