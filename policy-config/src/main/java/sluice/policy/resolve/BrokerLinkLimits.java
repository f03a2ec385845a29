package sluice.policy.resolve;

import java.util.Arrays;
import java.util.List;
import sluice.policy.match.MatchContext;
import sluice.policy.model.Limit;
import sluice.policy.model.Policy;
import sluice.spi.message.Address;
import sluice.spi.message.Client;

/**
 * Decides which limits apply between two brokers. A limit on producers or consumers applies once,
 * at the broker where they are connected, unless it names the link. Where a link carries many
 * clients' messages in one order, a limit must also be for all of them, or the others would wait
 * too.
 */
final class BrokerLinkLimits {
  private static final List<String> LINK_KEYS = Arrays.asList("bridge", "link");
  private static final List<String> CLIENT_KEYS =
      Arrays.asList("bridge", "link", "user", "group", "client-id");
  private static final List<String> MESSAGE_KEYS =
      Arrays.asList(
          "destination", "queue", "topic", "temporary", "selector", "larger-than", "older-than");

  private BrokerLinkLimits() {}

  /** Whether a matching policy's pause applies to the client in this context. */
  static boolean pauses(Policy policy, MatchContext context) {
    return !context.client.peer || selectsWholeLinks(policy);
  }

  private static boolean selectsWholeLinks(Policy policy) {
    return policy.when.requires(LINK_KEYS) && !policy.when.mentions(MESSAGE_KEYS);
  }

  /** Whether a matching policy's limit applies to the client in this context. */
  static boolean applies(Policy policy, Limit limit, MatchContext context) {
    Client client = context.client;
    if (client.peer) {
      return selectsWholeLinks(policy)
          && limit.per != Limit.Per.DESTINATION
          && limit.per != Limit.Per.PROPERTY;
    }

    if (client.relay) {
      return policy.when.requires(CLIENT_KEYS);
    }
    Address queue = client.forwards;
    if (queue == null || policy.when.requires(LINK_KEYS)) {
      // A bridge's queue is sorted, so other messages can pass those that a limit holds.
      return true;
    }
    return limit.per != Limit.Per.PROPERTY
        && (limit.per != Limit.Per.DESTINATION || queue.name.equals(context.address.name))
        && policy.when.bind(context.at(queue)).stream().anyMatch(match -> match.test == null);
  }
}
