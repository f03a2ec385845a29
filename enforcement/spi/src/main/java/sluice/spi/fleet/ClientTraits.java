package sluice.spi.fleet;

import java.util.HashSet;
import java.util.Set;

/**
 * The facts about a client that decide where it can be moved, such as the queues that it uses. A
 * broker's adapter fills them in.
 */
public final class ClientTraits {
  public boolean consumes;
  public boolean produces;

  /** The queues that it sends to or takes from. */
  public final Set<String> queues = new HashSet<>();

  /** The transports that it must not be sent to. */
  public final Set<String> forbiddenTransports = new HashSet<>();

  /**
   * Whether it would leave messages in a queue that can follow it only over as many bridges as
   * those allow.
   */
  public boolean leavesBacklog;
}
