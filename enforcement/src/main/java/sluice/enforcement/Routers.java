package sluice.enforcement;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.trial.Shadow;
import sluice.policy.match.Address;
import sluice.policy.match.Client;
import sluice.policy.match.Operation;
import sluice.policy.model.Importance;

/**
 * One client's routers for the addresses that it met lately, under the present regime. Not
 * thread-safe.
 */
final class Routers {
  private static final int REMEMBERED_ADDRESSES = 1024;

  final Client client;
  final Checkpoint checkpoint;
  final Operation operation;

  /** How many messages the provider has ready for this client, where it can tell. */
  final @Nullable LongSupplier supply;

  private @Nullable Shadow @Nullable [] shadows;
  private @Nullable Router last;
  private @Nullable Map<Address, Router> others;

  Routers(
      Client client, Checkpoint checkpoint, Operation operation, @Nullable LongSupplier supply) {
    this.supply = supply;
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
    last = known != null ? known : new Router(regime, this, address);
    return last;
  }

  Shadow shadow(Regime regime, int importance) {
    if (shadows == null) {
      shadows = new Shadow[Importance.LEVELS];
    }
    Shadow known = shadows[importance];
    if (known == null) {
      known = new Shadow(regime.shadows);
      shadows[importance] = known;
    }
    return known;
  }
}
