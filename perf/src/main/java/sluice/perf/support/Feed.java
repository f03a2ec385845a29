package sluice.perf.support;

import java.nio.ByteBuffer;
import org.jspecify.annotations.Nullable;

/**
 * A topic with a steady stream of non-persistent messages.
 *
 * @param perSecond from each publisher
 * @param payload null for zeros
 */
public record Feed(
    String topic, double perSecond, int bytes, int publishers, @Nullable ByteBuffer payload) {
  public Feed(String topic, double perSecond, int bytes) {
    this(topic, perSecond, bytes, 1, null);
  }

  public Feed(String topic, double perSecond, byte[] payload) {
    this(topic, perSecond, payload.length, 1, ByteBuffer.wrap(payload));
  }

  public Feed fromEachOf(int count) {
    return new Feed(topic, perSecond, bytes, count, payload);
  }
}
