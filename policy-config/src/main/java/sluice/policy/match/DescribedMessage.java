package sluice.policy.match;

import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import sluice.spi.message.Client;
import sluice.spi.message.MessageView;

/**
 * A stand-in for a real message, built from command-line options or a load file, to evaluate
 * policies against.
 */
public final class DescribedMessage implements MessageView {
  private static final int DEFAULT_PRIORITY = 4;

  private final Map<String, Object> fields = new HashMap<>();
  private final long bodyBytes;
  private final Client producer;
  private long ageNanos;

  public DescribedMessage(
      Map<String, String> properties, long bodyBytes, boolean persistent, Client producer) {
    this.bodyBytes = bodyBytes;
    this.producer = producer;
    fields.put("JMSPriority", DEFAULT_PRIORITY);
    fields.put("JMSDeliveryMode", persistent ? "PERSISTENT" : "NON_PERSISTENT");
    properties.forEach((name, text) -> fields.put(name, typed(text)));
  }

  @Override
  public @Nullable Object field(String name) {
    return fields.get(name);
  }

  /** Says how long the message has waited. */
  public DescribedMessage aged(long nanos) {
    ageNanos = nanos;
    return this;
  }

  @Override
  public long ageNanos() {
    return ageNanos;
  }

  @Override
  public long bodyBytes() {
    return bodyBytes;
  }

  @Override
  public int priority() {
    Object priority = fields.get("JMSPriority");
    return priority instanceof Number ? ((Number) priority).intValue() : DEFAULT_PRIORITY;
  }

  @Override
  public boolean persistent() {
    return "PERSISTENT".equals(fields.get("JMSDeliveryMode"));
  }

  @Override
  public Client producer() {
    return producer;
  }

  private static Object typed(String text) {
    if (text.matches("(?s)'.*'")) {
      return text.substring(1, text.length() - 1);
    }
    if (text.matches("-?(0|[1-9]\\d{0,17})")) {
      return Long.valueOf(text);
    }
    if (text.matches("-?\\d+\\.\\d+([eE][+-]?\\d+)?")) {
      return Double.valueOf(text);
    }
    return text.matches("(?i)true|false") ? Boolean.valueOf(text) : text;
  }
}
