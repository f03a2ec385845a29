package sluice.enforcement.share;

import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import sluice.policy.model.PolicySnapshot;
import sluice.policy.resolve.PolicyResolver;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** The queues whose consumers have a window under one version of the policy. */
public final class WindowedQueues {
  private static final int REMEMBERED = 1024;

  private final PolicySnapshot snapshot;
  private final String node;
  private final Map<String, Boolean> known = new ConcurrentHashMap<>(0);

  public WindowedQueues(PolicySnapshot snapshot, String node) {
    this.snapshot = snapshot;
    this.node = node;
  }

  public boolean contains(String queue) {
    Boolean answer = known.get(queue);
    if (answer == null) {
      Address address = Address.of(Address.Kind.QUEUE, queue);
      answer =
          new PolicyResolver(snapshot, node, Operation.SUBSCRIBE, Client.UNKNOWN, address)
              .givesWindow();
      if (known.size() >= REMEMBERED) {
        known.clear();
      }
      known.put(queue, answer);
    }
    return answer;
  }
}
