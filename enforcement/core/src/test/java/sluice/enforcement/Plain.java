package sluice.enforcement;

import java.util.Map;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.ingress.InboundMessage;
import sluice.spi.message.Client;

/** A message with nothing special about it. */
class Plain implements OutboundMessage, InboundMessage {
  long bytes = 1000;
  int priority = 4;
  Map<String, Object> fields = Map.of();
  boolean continuesTransaction;

  @Override
  public long wireBytes() {
    return bytes;
  }

  @Override
  public boolean continuesTransaction() {
    return continuesTransaction;
  }

  @Override
  public int backlog() {
    return 1;
  }

  @Override
  public long waitedMicros() {
    return 0;
  }

  @Override
  public long bodyBytes() {
    return bytes;
  }

  @Override
  public int priority() {
    return priority;
  }

  @Override
  public boolean persistent() {
    return false;
  }

  @Override
  public Client producer() {
    return Client.UNKNOWN;
  }

  @Override
  public Object field(String name) {
    return fields.get(name);
  }
}
