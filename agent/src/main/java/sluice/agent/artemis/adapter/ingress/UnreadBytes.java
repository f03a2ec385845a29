package sluice.agent.artemis.adapter.ingress;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.atomic.AtomicLong;
import org.jspecify.annotations.Nullable;

/**
 * What was taken from one paused socket and not yet passed to the broker. Used only on that
 * channel's event loop.
 *
 * <p>A JMS client that closes waits 15 s for the broker, and what is still in its own send buffer
 * after that is lost. So a paused socket is read ahead just fast enough to empty that buffer.
 */
final class UnreadBytes {
  private static final long READ_AHEAD_BYTES_PER_SECOND = 20 << 10;
  private static final long MOST_BYTES = 4 << 20;
  private static final long MOST_BYTES_IN_ALL =
      Math.min(64 << 20, Runtime.getRuntime().maxMemory() / 16);
  private static final AtomicLong BYTES_IN_ALL = new AtomicLong();

  private final Deque<ByteBuf> buffers = new ArrayDeque<>();
  private long bytes;
  private long allowance;

  boolean isEmpty() {
    return buffers.isEmpty();
  }

  void add(ByteBuf data) {
    allowance = buffers.isEmpty() ? 0 : allowance - data.readableBytes();
    buffers.add(data);
    count(data.readableBytes());
  }

  /** The oldest bytes, up to that many; null if there are none. */
  @Nullable ByteBuf take(int mostBytes) {
    ByteBuf first = buffers.peek();
    if (first == null) {
      return null;
    }
    ByteBuf taken =
        first.readableBytes() <= mostBytes ? buffers.remove() : first.readRetainedSlice(mostBytes);
    count(-taken.readableBytes());
    return taken;
  }

  /** Whether to read once more, now that the given time has passed. */
  boolean mayReadAhead(long elapsedMillis) {
    allowance =
        Math.min(
            READ_AHEAD_BYTES_PER_SECOND,
            allowance + READ_AHEAD_BYTES_PER_SECOND * elapsedMillis / 1000);
    return allowance > 0 && bytes < MOST_BYTES && BYTES_IN_ALL.get() < MOST_BYTES_IN_ALL;
  }

  private void count(long change) {
    bytes += change;
    BYTES_IN_ALL.addAndGet(change);
  }
}
