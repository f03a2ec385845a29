package sluice.agent.artemis.adapter.shape;

import java.util.Arrays;
import org.apache.activemq.artemis.api.core.Message;
import sluice.agent.artemis.adapter.MessageAges;
import sluice.agent.artemis.adapter.WireSize;
import sluice.spi.shape.ShapeableMessage;
import sluice.spi.shape.ShapedVersion;
import sluice.spi.shape.ShapingRule;
import sluice.spi.shape.ShapingTask;

/** Presents a stored Artemis message to shaping, for one kind of consumer. */
public final class OriginalMessage implements ShapeableMessage {
  private final Message message;
  private final MessageAges ages;
  private final WireSize wire;
  private final MessageShaper.Compression compression;

  public OriginalMessage(Message message, MessageAges ages, WireSize wire, boolean toBridge) {
    this.message = message;
    this.ages = ages;
    this.wire = wire;
    compression = MessageShaper.Compression.of(wire, toBridge);
  }

  @Override
  public Object cacheKey() {
    // The ages stand for the storage, within which an id is unique.
    return Arrays.asList(ages, message.getMessageID(), compression);
  }

  @Override
  public boolean isCompressible() {
    return compression != MessageShaper.Compression.NONE;
  }

  @Override
  public ShapingTask newTask(ShapingRule rule) {
    return new MessageShaper(message, rule, compression);
  }

  @Override
  public ShapedVersion headersOnly(ShapingRule rule) {
    return MessageShaper.empty(message, rule);
  }

  @Override
  public long wireBytesOf(ShapedVersion version) {
    return ((ShapedMessage) version).wireBytes(wire);
  }
}
