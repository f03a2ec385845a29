package sluice.enforcement;

import java.util.HashMap;
import java.util.Map;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import sluice.enforcement.shadow.ShadowQueue;
import sluice.spi.message.Address;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/**
 * Caches one client's message classifiers for the addresses that it used lately. A change of policy
 * empties it. Not thread-safe.
 */
final class ClassifierCache {
  private static final int REMEMBERED_ADDRESSES = 1024;
  private static final int REMEMBERED_SHADOW_QUEUES = 256;

  final Client client;
  final EnforcementPoint point;
  final Operation operation;

  /** How many messages the provider has ready for this client, where it can tell. */
  final @Nullable LongSupplier supply;

  private @Nullable Map<Object, ShadowQueue> shadowQueues;
  private @Nullable Classifier last;
  private @Nullable Map<Address, Classifier> others;

  ClassifierCache(
      Client client, EnforcementPoint point, Operation operation, @Nullable LongSupplier supply) {
    this.supply = supply;
    this.point = point;
    this.client = client;
    this.operation = operation;
  }

  Classifier of(ActivePolicy activePolicy, Address address) {
    Classifier previous = last;
    if (previous == null || previous.activePolicy != activePolicy) {
      others = null;
    } else if (previous.address.equals(address)) {
      return previous;
    } else {
      if (others == null || others.size() == REMEMBERED_ADDRESSES) {
        others = new HashMap<>();
      }
      others.put(previous.address, previous);
    }
    Classifier known = others == null ? null : others.get(address);
    last = known != null ? known : new Classifier(activePolicy, this, address);
    return last;
  }

  /**
   * The shadow queue of the messages that would wait in one order. One that is forgotten here still
   * runs empty.
   */
  ShadowQueue shadowQueue(ActivePolicy activePolicy, Object key) {
    ShadowQueue known = shadowQueues == null ? null : shadowQueues.get(key);
    if (known == null) {
      if (shadowQueues == null || shadowQueues.size() == REMEMBERED_SHADOW_QUEUES) {
        shadowQueues = new HashMap<>();
      }
      known = new ShadowQueue(activePolicy.shadows);
      shadowQueues.put(key, known);
    }
    return known;
  }
}
