package sluice.agent.telemetry.diagnosis.recording;

import sluice.enforcement.metrics.MessageSampler;
import sluice.spi.message.Client;

/** The messages that one client has sent to one destination during a recording. */
public final class ArrivalRecord {
  public final Client producer;
  final MessageSampler sampler = new MessageSampler();
  long messages;

  ArrivalRecord(Client producer) {
    this.producer = producer;
  }

  public long messages() {
    return messages;
  }
}
