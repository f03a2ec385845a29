package sluice.spi.host;

/** The agent's life cycle and threads, as far as an adapter takes part in them. */
public interface AgentServices {
  /**
   * Loads the policy before the broker moves a message, and logs one line about it.
   *
   * @param ofAdapter a class of the adapter's top package
   * @param product the broker's name and version
   */
  void brokerStarting(Object broker, Class<?> ofAdapter, String product);

  /** Names a broker that is running already. An attach misses the start. */
  void brokerSeen(Object broker, Class<?> ofAdapter);

  /** Runs a short action later, on a timer thread. */
  void after(long millis, Runnable action);

  /** Runs work that may block, on a background thread. */
  void execute(Runnable work);

  /** Has the action run at a detach, until it succeeds. It is held weakly, by identity. */
  void onDetach(DetachAction action);

  /**
   * Tries to send a subscriber that a cap refuses to another broker of the fleet, and returns
   * whether that is under way. The arguments are the provider's own objects.
   */
  boolean redirect(Object connection, Object subscription);
}
