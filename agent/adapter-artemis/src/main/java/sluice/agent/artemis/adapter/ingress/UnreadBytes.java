package sluice.agent.artemis.adapter.ingress;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static sluice.agent.artemis.adapter.RuntimeAccess.RUNTIME;

import io.netty.buffer.ByteBuf;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.ingress.PausedReadRate;

/**
 * Buffers the bytes that were read from one paused socket and not yet passed to the broker. Used
 * only on that channel's event loop. See {@link PausedReadRate} for why a paused socket is read at
 * all.
 */
final class UnreadBytes {
  private static final long MOST_BYTES = 4 << 20;

  private final MemoryLease memory = RUNTIME.lease(MemoryUse.DIRECT_READ_AHEAD);

  private final Deque<ByteBuf> buffers = new ArrayDeque<>();
  private long bytes;
  private long allowance;
  private long creditedNanos = System.nanoTime();

  boolean isEmpty() {
    return buffers.isEmpty();
  }

  /**
   * Keeps what one read gave.
   *
   * @param readAhead whether the socket was paused at that read
   */
  void add(ByteBuf data, boolean readAhead) {
    allowance = readAhead ? allowance - data.readableBytes() : 0;
    creditedNanos = readAhead ? creditedNanos : System.nanoTime();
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

  /** Whether to read once more. It goes by the clock, since a busy broker asks late. */
  boolean isReadDue() {
    long elapsedMillis = NANOSECONDS.toMillis(System.nanoTime() - creditedNanos);
    creditedNanos += MILLISECONDS.toNanos(elapsedMillis);
    allowance =
        Math.min(
            PausedReadRate.BYTES_PER_SECOND,
            allowance + PausedReadRate.BYTES_PER_SECOND * elapsedMillis / 1000);
    return allowance > 0;
  }

  /** By how many bytes this connection, or all together, are over the bound; 0 if neither is. */
  long excess() {
    return Math.max(bytes - MOST_BYTES, memory.overdraft());
  }

  private void count(long change) {
    bytes += change;
    memory.force(change);
  }
}
