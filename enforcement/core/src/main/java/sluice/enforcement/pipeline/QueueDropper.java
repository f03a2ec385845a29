package sluice.enforcement.pipeline;

import java.lang.ref.WeakReference;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.RejectedExecutionException;
import sluice.enforcement.PolicyDropController;
import sluice.enforcement.metrics.JvmRole;
import sluice.enforcement.metrics.PolicyEventLog;
import sluice.spi.drop.Drop;
import sluice.spi.drop.QueueHandle;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.host.Log;

/**
 * Runs one queue's drop scans: it selects the drops, disposes of each, and puts back those that
 * cannot go.
 */
final class QueueDropper<Q, T extends WaitingMessage> implements PolicyDropController.Scanner {
  private final WeakReference<Q> owner;
  private final QueueHandle<Q, T> handle;
  private final PolicyEventLog events;
  private final Log log;

  QueueDropper(Q queue, QueueHandle<Q, T> handle, PolicyEventLog events, Log log) {
    this.owner = new WeakReference<>(queue);
    this.handle = handle;
    this.events = events;
    this.log = log;
  }

  @Override
  public void execute(Runnable scan) {
    Q queue = owner.get();
    if (queue == null) {
      throw new RejectedExecutionException("the queue is gone");
    }
    handle.execute(queue, scan);
  }

  @Override
  public long newestStamp() {
    Q queue = owner.get();
    return queue == null ? 0 : handle.newestStamp(queue);
  }

  @Override
  @SuppressWarnings("unchecked") // A scan asks only about the messages that the handle gave it.
  public boolean canExpire(WaitingMessage message) {
    Q queue = owner.get();
    return queue != null && handle.canExpire(queue, (T) message);
  }

  @Override
  public void scan(PolicyDropController controller) throws Exception {
    Q queue = owner.get();
    QueueHandle.State state = queue == null ? QueueHandle.State.GONE : handle.state(queue);
    if (state == QueueHandle.State.STARTING) {
      controller.retry();
    }
    if (queue == null || state != QueueHandle.State.SERVING) {
      return;
    }

    List<Drop<T>> drops = handle.selectDrops(queue, controller);
    controller.wakeGates();
    List<Drop<T>> refused = dispose(queue, drops);
    if (!refused.isEmpty()) {
      controller.expiryRefused();
      handle.putBack(queue, refused);
    }
    if (!drops.isEmpty()) {
      handle.resume(queue, drops);
    }
  }

  /**
   * Carries out each drop and counts it. One that fails does not stop the others. Returns those
   * that could not be expired.
   */
  private List<Drop<T>> dispose(Q queue, List<Drop<T>> drops) {
    List<Drop<T>> refused = new ArrayList<>();
    for (Drop<T> drop : drops) {
      try {
        if ((drop.expires && !refused.isEmpty()) || !handle.dispose(queue, drop)) {
          refused.add(drop);
        } else {
          events.dropped(JvmRole.BROKER, drop.policy, drop.cause.key, drop.message.address());
        }
      } catch (Exception | LinkageError fault) {
        log.fault("dropping", fault);
      }
    }
    return refused;
  }
}
