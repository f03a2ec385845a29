package sluice.spi.fleet;

/** Takes the events from which one connection's delay is measured. Any thread may call. */
public interface DelayRecorder {
  void sent(long id);

  void acknowledged(long id);

  /** Records the sender's timestamp of an arriving message, or 0 for none. */
  void stamped(long epochMillis);

  /** Starts timing a probe. Returns false, and counts a miss, if the one before has not ended. */
  boolean startProbe();

  /** Restarts the timing of a probe that first had to open a connection. */
  void restartProbe();

  void answered();

  /** Records a failed probe. The connection counts as down until a probe is next answered. */
  void failed();

  /** Records how many keep-alives a connection has missed. It is for one that is not probed. */
  void silentFor(int keepAlives);
}
