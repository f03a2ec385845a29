package sluice.enforcement;

import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import sluice.enforcement.shape.VersionRequest;
import sluice.enforcement.window.InFlightWindow;
import sluice.enforcement.workqueue.BatchWait;
import sluice.spi.dispatch.ConsumerGate;
import sluice.spi.dispatch.DispatchTrigger;
import sluice.spi.dispatch.ManagedConsumer;
import sluice.spi.message.Client;
import sluice.spi.message.Operation;

/** One consumer's identity and window, which its gates share. */
public final class RegisteredConsumer implements ManagedConsumer {
  final Enforcer enforcer;
  final Client client;
  final Operation operation;
  final InFlightWindow window;
  final Supplier<VersionRequest> versionRequests;
  final BatchWait batchWait = new BatchWait();

  /** How many messages have passed its gates. Two gates at once can make it miss one. */
  final AtomicLong dispatched = new AtomicLong();

  /** When it last settled a message that was recorded. */
  private final AtomicLong finishedNanos;

  /** Makes a consumer whose messages are never shaped. */
  public RegisteredConsumer(Enforcer enforcer, Client client, Operation operation) {
    this(enforcer, client, operation, () -> VersionRequest.NONE);
  }

  public RegisteredConsumer(
      Enforcer enforcer,
      Client client,
      Operation operation,
      Supplier<VersionRequest> versionRequests) {
    this.enforcer = enforcer;
    this.client = client;
    this.window = new InFlightWindow(enforcer.batchingQueues);
    this.finishedNanos = new AtomicLong(enforcer.nowNanos());
    this.operation = operation;
    this.versionRequests = versionRequests;
  }

  @Override
  public ConsumerGate newGate(
      DispatchTrigger trigger, BooleanSupplier keepsUnusedReservation, LongSupplier supply) {
    return new PolicyConsumerGate(this, trigger, keepsUnusedReservation, supply);
  }

  /**
   * Notes that it is done with a message, and returns how long it has worked on that: since it was
   * sent, or since the consumer was done with the one before.
   */
  long finishWork(long sentNanos, long nowNanos) {
    return Math.min(nowNanos - sentNanos, nowNanos - finishedNanos.getAndSet(nowNanos));
  }

  @Override
  public boolean hasWindow() {
    return window.isInUse();
  }

  @Override
  public void consumed(int messages) {
    window.acknowledged(messages, enforcer.clock);
  }

  @Override
  public void ranDry() {
    window.ranDry();
  }
}
