package sluice.agent.qpid.adapter.dispatch;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.util.function.LongSupplier;
import org.apache.qpid.server.queue.QueueEntry;
import sluice.agent.qpid.adapter.MessageFields;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.OutboundMessage;

/**
 * The message that a consumer is about to take, as its gate sees it. One instance is reused for all
 * of that consumer's messages.
 */
final class GatedMessage extends MessageFields implements OutboundMessage {
  private final UnsettledMessages unsettled;
  private final LongSupplier supply;

  GatedMessage(UnsettledMessages unsettled, LongSupplier supply) {
    this.unsettled = unsettled;
    this.supply = supply;
  }

  void take(QueueEntry entry) {
    lookAt(entry.getMessage(), entry.getDeliveryCount());
  }

  void clear() {
    lookAt(null, 0);
  }

  @Override
  public int backlog() {
    return (int) supply.getAsLong();
  }

  /** The broker notes an arrival by the wall clock, in milliseconds. */
  @Override
  public long waitedMicros() {
    return MILLISECONDS.toMicros(
        Math.max(0, System.currentTimeMillis() - message().getArrivalTime()));
  }

  @Override
  public int inFlight(boolean auto) {
    return unsettled.inFlight();
  }

  @Override
  public int unacknowledged() {
    int inFlight = unsettled.inFlight();
    return unsettled.areAcknowledgedByClient() ? inFlight : NO_WINDOW;
  }

  @Override
  public long stamp() {
    return message().getMessageNumber();
  }

  @Override
  public Deliveries deliveries() {
    return unsettled.record(stamp());
  }
}
