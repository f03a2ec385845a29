package sluice.enforcement;

import java.lang.ref.WeakReference;
import java.util.Map;
import java.util.WeakHashMap;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Client;

/**
 * Pairs the two ends of each connection between an application and a broker in the same JVM. A
 * message on one passes two gates, and only the first charges it against a policy's rates: the
 * application's for a send, and the broker's for a delivery.
 */
final class InJvmConnections {
  /** The clients at the first gates. Each key is the client's own string, and goes with it. */
  private final Map<String, WeakReference<Client>> senders = new WeakHashMap<>();

  private final Map<String, WeakReference<Client>> consumers = new WeakHashMap<>();

  /** The connection's id, if the client may be one end of such a connection. */
  static @Nullable String idOf(EnforcementPoint point, Client client) {
    if (point.isInApplication()) {
      return client.embeddedConnection;
    }
    return client.remote == null && client != Client.UNKNOWN ? client.connection : null;
  }

  static boolean isFirstGate(EnforcementPoint point) {
    return point == EnforcementPoint.SEND || point == EnforcementPoint.DISPATCH;
  }

  /** Notes that a first gate charges the connection's messages. */
  synchronized void add(EnforcementPoint point, String id, Client client) {
    Map<String, WeakReference<Client>> clients = point.outward ? consumers : senders;
    clients.remove(id); // Or an earlier client's string would stay the key.
    clients.put(id, new WeakReference<>(client));
  }

  /** For a second gate: the client as the first gate knows it, if there is a first gate. */
  synchronized @Nullable Client firstEndOf(EnforcementPoint point, String id) {
    WeakReference<Client> client = (point.outward ? consumers : senders).get(id);
    return client == null ? null : client.get();
  }
}
