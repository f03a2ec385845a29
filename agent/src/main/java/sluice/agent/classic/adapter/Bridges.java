package sluice.agent.classic.adapter;

import java.lang.ref.WeakReference;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.network.DemandForwardingBridgeSupport;
import org.jspecify.annotations.Nullable;

/** The network bridges of this JVM, on either end of a duplex connector. */
final class Bridges {
  private static final List<WeakReference<DemandForwardingBridgeSupport>> STARTED =
      new CopyOnWriteArrayList<>();

  private Bridges() {}

  static void add(DemandForwardingBridgeSupport bridge) {
    STARTED.removeIf(known -> known.get() == null || known.get() == bridge);
    STARTED.add(0, new WeakReference<>(bridge));
  }

  /** The newest bridge whose local connection has this id. */
  static @Nullable DemandForwardingBridgeSupport withClientId(@Nullable String clientId) {
    for (WeakReference<DemandForwardingBridgeSupport> known : STARTED) {
      DemandForwardingBridgeSupport bridge = known.get();
      if (bridge != null
          && clientId != null
          && clientId.equals(Internals.localClientIdOf(bridge))) {
        return bridge;
      }
    }
    return null;
  }
}
