package sluice.enforcement;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;

/**
 * One client's routers for the addresses that it met lately, under the present regime. Not
 * thread-safe.
 */
final class Routers {
  private static final int REMEMBERED_ADDRESSES = 1024;

  final Client client;
  private final Checkpoint checkpoint;
  private final Operation operation;
  private @Nullable Router last;
  private @Nullable Map<Address, Router> others;

  Routers(Client client, Checkpoint checkpoint, Operation operation) {
    this.checkpoint = checkpoint;
    this.client = client;
    this.operation = operation;
  }

  Router of(Regime regime, Address address) {
    Router previous = last;
    if (previous == null || previous.regime != regime) {
      others = null;
    } else if (previous.address.equals(address)) {
      return previous;
    } else {
      if (others == null || others.size() == REMEMBERED_ADDRESSES) {
        others = new HashMap<>();
      }
      others.put(previous.address, previous);
    }
    Router known = others == null ? null : others.get(address);
    last = known != null ? known : new Router(regime, checkpoint, operation, client, address);
    return last;
  }
}
