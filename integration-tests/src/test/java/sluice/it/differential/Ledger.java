package sluice.it.differential;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import sluice.it.differential.Program.Ending;

/** One line's deliveries so far, which tell its readers when there is nothing more to wait for. */
final class Ledger {
  /** Completes when every message that must arrive has been kept. */
  final CompletableFuture<Void> done = new CompletableFuture<>();

  private final List<Delivery> deliveries = new ArrayList<>();
  private final Set<Integer> unkept;
  private final Set<Integer> inHand = new HashSet<>();

  Ledger(Set<Integer> due) {
    unkept = new HashSet<>(due);
    settle(List.of(), Ending.KEEP);
  }

  /** Returns the entry by which to settle it. */
  synchronized int take(Delivery delivery) {
    inHand.add(delivery.number());
    deliveries.add(delivery);
    return deliveries.size() - 1;
  }

  synchronized void settle(List<Integer> entries, Ending ending) {
    for (int entry : entries) {
      deliveries.set(entry, deliveries.get(entry).endedBy(ending));
      (ending == Ending.KEEP ? unkept : inHand).remove(deliveries.get(entry).number());
    }
    if (unkept.isEmpty()) {
      done.complete(null);
    }
  }

  /** Whether the broker still has a message that must arrive. */
  synchronized boolean expectsMore() {
    return !inHand.containsAll(unkept);
  }

  synchronized List<Delivery> deliveries() {
    return List.copyOf(deliveries);
  }
}
