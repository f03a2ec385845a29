package sluice.policy.resolve;

import org.jspecify.annotations.Nullable;
import sluice.policy.model.FleetSettings;
import sluice.policy.model.PolicySnapshot;
import sluice.spi.fleet.TopicClient;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/** Recognises a fleet's own control traffic, which no limit or cap holds back. */
public final class ControlTraffic {
  private ControlTraffic() {}

  /**
   * Whether the client is an agent of this file's fleet, on that fleet's control topic. An agent
   * logs in as the file's {@code control} says, which is what other clients cannot imitate.
   */
  public static boolean isExempt(PolicySnapshot snapshot, Client client, Address address) {
    FleetSettings fleet = snapshot.fleet;
    return fleet != null
        && client.clientId != null
        && client.clientId.startsWith(TopicClient.CLIENT_ID)
        && !address.isQueue()
        && address.name.equals(fleet.topic())
        && (fleet.control.user == null
            ? isAnonymous(client.user)
            : fleet.control.user.equals(client.user));
  }

  /** A broker that admits clients without a login may call them {@code anonymous}. */
  private static boolean isAnonymous(@Nullable String user) {
    return user == null || user.isEmpty() || user.equals("anonymous");
  }
}
