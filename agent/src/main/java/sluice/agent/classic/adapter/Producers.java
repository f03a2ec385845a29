package sluice.agent.classic.adapter;

import java.util.Collections;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.broker.ConnectionContext;
import org.apache.activemq.command.ProducerId;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Client;

/**
 * Who the recent producers are. A message keeps its producer's id even on disk, so this is all that
 * an importance given at publication needs, with no memory per message.
 */
public final class Producers {
  private static final int GENERATION = 20_000;

  private static volatile Map<ProducerId, Client> recent = new ConcurrentHashMap<>();
  private static volatile Map<ProducerId, Client> older = Collections.emptyMap();

  private Producers() {}

  public static void note(@Nullable ProducerId producer, ConnectionContext context) {
    Map<ProducerId, Client> current = recent;
    // The broker's own messages, such as advisories, come from no connection.
    if (producer == null || producer.getConnectionId() == null || current.containsKey(producer)) {
      return;
    }
    Client known = older.get(producer);
    current.put(producer, known != null ? known : Clients.of(context, producer.getParentId()));
    if (current.size() >= GENERATION) {
      age(current);
    }
  }

  public static Client of(@Nullable ProducerId producer) {
    if (producer == null || producer.getConnectionId() == null) {
      return Client.UNKNOWN;
    }
    Client client = recent.get(producer);
    return client != null ? client : older.getOrDefault(producer, Client.UNKNOWN);
  }

  private static synchronized void age(Map<ProducerId, Client> full) {
    if (recent == full) {
      older = full;
      recent = new ConcurrentHashMap<>();
    }
  }
}
