package sluice.agent.jms.gate;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Client;
import sluice.policy.model.Importance;

/** What Sluice keeps for one connection. */
public final class Party {
  public final Client client;

  /** By importance; null unless open. */
  final AtomicReferenceArray<@Nullable Outbox> outboxes =
      new AtomicReferenceArray<>(Importance.LEVELS);

  public Party(Client client) {
    this.client = client;
  }

  /** Waits until what was handed off has been sent. */
  public void flush() {
    long since = System.nanoTime();
    for (int importance = Importance.HIGHEST; importance >= 0; importance--) {
      Outbox outbox = outboxes.get(importance);
      if (outbox != null) {
        outbox.flush(since + Outbox.PACED_FLUSH_NANOS);
      }
    }
  }
}
