package sluice.testkit;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.spi.dispatch.Deliveries;
import sluice.spi.dispatch.OutboundMessage;
import sluice.spi.drop.DropController;
import sluice.spi.drop.WaitingMessage;
import sluice.spi.ingress.InboundMessage;
import sluice.spi.message.Address;
import sluice.spi.message.BodyField;
import sluice.spi.message.Client;
import sluice.spi.order.QueueScheduler;
import sluice.spi.order.Rank;
import sluice.spi.order.SortKey;
import sluice.spi.shape.ShapeableMessage;
import sluice.spi.shape.ShapedContent;
import sluice.spi.shape.ShapedVersion;
import sluice.spi.shape.ShapingRule;
import sluice.spi.shape.ShapingTask;

/**
 * A message in a {@link FakeQueue}. It shows itself to the core in every form that the SPI asks
 * for.
 */
final class FakeMessage
    implements InboundMessage, OutboundMessage, WaitingMessage, ShapeableMessage {
  final MessageContent content;
  final long arrivedNanos;
  private final FakeQueue queue;
  private final long stamp;
  Rank rank = Rank.numbered(0, 0);
  boolean redelivered;
  int failures;
  QueueScheduler.@Nullable Entry<FakeMessage> entry;

  FakeMessage(FakeQueue queue, MessageContent content, long stamp) {
    this.queue = queue;
    this.content = content;
    this.stamp = stamp;
    arrivedNanos = queue.clock.getAsLong();
  }

  boolean hasExpired() {
    return content.timeToLiveMillis > 0 && waitedMicros() > content.timeToLiveMillis * 1000;
  }

  @Override
  public @Nullable Object field(String name) {
    BodyField inBody = queue.runtime.features().bodyField(name);
    if (inBody != null) {
      return inBody.read(() -> BodyField.Body.of(content.text));
    }
    return name.equals("JMSXDeliveryCount")
        ? (Object) (failures + 1)
        : content.properties.get(name);
  }

  @Override
  public QueueScheduler.@Nullable Entry<FakeMessage> scheduled() {
    return entry;
  }

  @Override
  public long bodyBytes() {
    return content.text.length();
  }

  @Override
  public long wireBytes() {
    return bodyBytes() + 100;
  }

  @Override
  public int priority() {
    return SortKey.DEFAULT_LEVEL;
  }

  @Override
  public boolean persistent() {
    return true;
  }

  @Override
  public Client producer() {
    return Client.UNKNOWN;
  }

  @Override
  public boolean continuesTransaction() {
    return false;
  }

  @Override
  public int backlog() {
    return queue.size();
  }

  @Override
  public long waitedMicros() {
    return (queue.clock.getAsLong() - arrivedNanos) / 1000;
  }

  @Override
  public long storedAgeNanos() {
    return 0;
  }

  @Override
  public long stamp() {
    return stamp;
  }

  @Override
  public Address address() {
    return queue.address;
  }

  @Override
  public DropController dropController() {
    return queue.drops;
  }

  @Override
  public Deliveries deliveries() {
    return queue.deliveries;
  }

  @Override
  public boolean isPinned() {
    return redelivered || field("JMSXGroupID") != null;
  }

  @Override
  public @Nullable String producerKey() {
    return null;
  }

  @Override
  public Object standing() {
    return rank.standing();
  }

  @Override
  public ShapeableMessage shapeable() {
    return this;
  }

  @Override
  public Object cacheKey() {
    return this;
  }

  @Override
  public boolean isCompressible() {
    return false;
  }

  @Override
  public ShapedVersion headersOnly(ShapingRule rule) {
    return new Copy("", Collections.emptyMap());
  }

  @Override
  public long wireBytesOf(ShapedVersion version) {
    return version.bytes() + 100;
  }

  @Override
  public ShapingTask newTask(ShapingRule rule) {
    return new ShapingTask() {
      @Override
      public @Nullable ShapedVersion make() throws Exception {
        ShapedContent shaped = rule.apply(content.text, new LinkedHashMap<>(content.properties));
        return shaped.changed ? new Copy(String.valueOf(shaped.body), shaped.properties) : null;
      }

      @Override
      public @Nullable ShapedVersion fallBack() {
        return rule.removes() ? headersOnly(rule) : null;
      }
    };
  }

  /** What is sent in place of a message. */
  static final class Copy implements ShapedVersion {
    final MessageContent content;

    Copy(String text, Map<String, Object> properties) {
      content = new MessageContent(text);
      properties.forEach((name, value) -> content.with(name, value.toString()));
    }

    @Override
    public long bytes() {
      return content.text.length();
    }
  }
}
