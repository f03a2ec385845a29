package sluice.agent.classic.adapter.shape;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Arrays;
import org.apache.activemq.command.Message;
import org.apache.activemq.command.MessageId;
import sluice.agent.classic.adapter.WireSize;
import sluice.spi.message.Address;
import sluice.spi.shape.ShapeableMessage;
import sluice.spi.shape.ShapedVersion;
import sluice.spi.shape.ShapingRule;
import sluice.spi.shape.ShapingTask;

/** Presents a stored Classic message to shaping, for a consumer with one wire protocol. */
public final class OriginalMessage implements ShapeableMessage {
  private final Message message;
  private final Address address;
  private final WireSize wire;

  public OriginalMessage(Message message, Address address, WireSize wire) {
    this.message = message;
    this.address = address;
    this.wire = wire;
  }

  @Override
  public Object cacheKey() {
    // Not the id's text, which an AMQP client may repeat. The queues of a virtual topic share a
    // key.
    MessageId id = message.getMessageId();
    return Arrays.asList(
        id.getProducerId(),
        id.getProducerSequenceId(),
        message.getBrokerInTime(),
        address.name,
        unpacks());
  }

  @Override
  public boolean isCompressible() {
    return unpacks() && !message.isCompressed();
  }

  @Override
  public ShapingTask newTask(ShapingRule rule) {
    return new MessageShaper(message, rule, unpacks());
  }

  @Override
  public ShapedVersion headersOnly(ShapingRule rule) {
    try {
      return ShapedMessage.empty(rule);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public long wireBytesOf(ShapedVersion version) {
    return wire.of(((ShapedMessage) version).withHeadersOf(message));
  }

  /** Whether the consumer's client undoes compression. */
  private boolean unpacks() {
    return wire == WireSize.OPENWIRE;
  }
}
