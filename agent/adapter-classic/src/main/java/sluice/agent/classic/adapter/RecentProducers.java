package sluice.agent.classic.adapter;

import java.util.Collections;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.activemq.command.ProducerId;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Client;

/**
 * Maps the ids of recent producers to their clients. A message keeps its producer's id even on
 * disk, so an importance that depends on the producer needs no memory per message.
 */
public final class RecentProducers {
  private static final int GENERATION = 20_000;

  private static volatile Map<ProducerId, Client> recent = new ConcurrentHashMap<>();
  private static volatile Map<ProducerId, Client> older = Collections.emptyMap();

  private RecentProducers() {}

  /**
   * Records the producer's client. Clients choose their ids, so one that two clients have used
   * counts as unknown; each of its messages then goes by the code that is stored with it.
   */
  public static void note(ProducerId producer, Client client) {
    Map<ProducerId, Client> current = recent;
    Client known = current.get(producer);
    if (known == client || known == Client.UNKNOWN) {
      return;
    }
    known = known != null ? known : older.get(producer);
    current.put(producer, known == null || isSame(known, client) ? client : Client.UNKNOWN);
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

  private static boolean isSame(Client one, Client other) {
    return one.key.equals(other.key)
        && Objects.equals(one.user, other.user)
        && Objects.equals(one.remote, other.remote);
  }

  private static synchronized void age(Map<ProducerId, Client> full) {
    if (recent == full) {
      older = full;
      recent = new ConcurrentHashMap<>();
    }
  }
}
