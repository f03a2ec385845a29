package sluice.agent.jms.gate;

import java.util.concurrent.atomic.AtomicReferenceArray;
import org.jspecify.annotations.Nullable;
import sluice.policy.match.Client;
import sluice.policy.model.Importance;

/** What Sluice keeps for one connection. */
public final class Party {
  static final int OUTBOXES = Importance.LEVELS + 1;

  public final Client client;

  /** One for each importance and one for message groups; null unless open. */
  final AtomicReferenceArray<@Nullable Outbox> outboxes = new AtomicReferenceArray<>(OUTBOXES);

  public Party(Client client) {
    this.client = client;
  }

  boolean hasOutbox() {
    for (int slot = 0; Outbox.anyIsOpen() && slot < OUTBOXES; slot++) {
      if (outboxes.get(slot) != null) {
        return true;
      }
    }
    return false;
  }

  /** Before the connection closes: waits until what was handed off has been sent. */
  public void flush() {
    long since = System.nanoTime();
    for (int slot = 0; slot < OUTBOXES; slot++) {
      Outbox outbox = outboxes.get(slot);
      if (outbox != null) {
        outbox.leaveToClose(since + Outbox.PACED_FLUSH_NANOS);
      }
    }
  }
}
