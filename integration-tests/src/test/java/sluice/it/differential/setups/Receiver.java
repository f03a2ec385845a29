package sluice.it.differential.setups;

/** A running consumer of a scenario. */
interface Receiver {
  /** Returns once it has subscribed. */
  void start() throws Exception;

  /** Takes no more until the next start. A subscription goes on collecting messages. */
  void pause() throws Exception;

  void stop() throws Exception;
}
