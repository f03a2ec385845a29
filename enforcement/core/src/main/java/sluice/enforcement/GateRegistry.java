package sluice.enforcement;

import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.BiConsumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import sluice.enforcement.workqueue.QueueReport;

/**
 * Lists the gates, sorted queues and drop controllers that are in use, without keeping any alive.
 */
public final class GateRegistry {
  private final Set<WaitStatus.Source> gates = weakSet();
  private final Set<PolicyDropController> dropControllers = weakSet();

  /** Each with the name of its queue. */
  private final Map<QueueReport.Source, String> queues =
      Collections.synchronizedMap(new WeakHashMap<>());

  /**
   * Shows what waits in each fair or scheduled queue, with the queue's name. Takes no provider's
   * lock.
   */
  public void reportQueues(BiConsumer<String, QueueReport> reader) {
    Map<QueueReport.Source, String> all;
    synchronized (queues) {
      all = new HashMap<>(queues);
    }
    all.forEach((source, queue) -> reader.accept(queue, source.report()));
  }

  void add(QueueReport.Source source, String queue) {
    queues.put(source, queue);
  }

  /** All that waits now. It asks the provider, which may block on a lock of its own. */
  public List<WaitStatus> waitStatus() {
    return Stream.of(gates.toArray(new WaitStatus.Source[0]))
        .map(WaitStatus.Source::waitStatus)
        .filter(Objects::nonNull)
        .collect(Collectors.toList());
  }

  void add(WaitStatus.Source gate) {
    gates.add(gate);
  }

  void add(PolicyDropController controller) {
    dropControllers.add(controller);
  }

  void remove(WaitStatus.Source gate) {
    gates.remove(gate);
  }

  /** Has every queue scanned under a new policy. */
  void requestScans() {
    dropControllers.forEach(PolicyDropController::requestScan);
  }

  private static <T> Set<T> weakSet() {
    return Collections.synchronizedSet(Collections.newSetFromMap(new WeakHashMap<>()));
  }
}
