package sluice.controller.plan;

import java.util.HashSet;
import java.util.Set;

/** What a client does, as far as it bears on where it can go. An adapter fills it in. */
public final class ClientTraits {
  public boolean consumes;
  public boolean produces;

  /** The queues that it sends to or takes from. */
  public final Set<String> queues = new HashSet<>();

  /** The transports that it must not be sent to. */
  public final Set<String> shuns = new HashSet<>();

  /** Whether what it leaves in a queue can follow only as far as the bridges' reach allows. */
  public boolean leavesBacklog;
}
