package sluice.agent.classic.adapter.ingress;

import static sluice.agent.classic.adapter.RuntimeAccess.RUNTIME;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.function.LongSupplier;
import sluice.spi.host.MemoryLease;
import sluice.spi.host.MemoryUse;
import sluice.spi.ingress.PausedReadRate;

/**
 * Reads bytes slowly from a paused connection's socket into memory, where they wait until the
 * broker reads again.
 *
 * <p>See {@link PausedReadRate} for why. Only its lease's lock is taken after its own. A caller
 * holds it too where its own read of the socket must not interleave with one here.
 */
@SuppressWarnings("ByteBufferBackingArray") // It allocates its chunks itself.
final class SocketReadAhead {
  private static final int CHUNK_BYTES = 4096;
  private static final int MOST_DUE_BYTES = 2 * PausedReadRate.BYTES_PER_SECOND;
  private static final int MOST_BYTES = 16 << 20;

  /** A socket that does not wait for data. */
  interface Socket {
    /** The number of bytes read, or -1 at the end. */
    int read(ByteBuffer into) throws IOException;
  }

  private final LongSupplier clock;
  private final int mostBytes;
  private final MemoryLease memory;
  private final Deque<ByteBuffer> chunks = new ArrayDeque<>();
  private long accountedNanos;
  private double dueBytes;
  private boolean ended;
  private boolean suspended;
  private boolean cutShort;
  private volatile boolean overflows;

  SocketReadAhead() {
    this(System::nanoTime, MOST_BYTES, RUNTIME.lease(MemoryUse.READ_AHEAD));
  }

  SocketReadAhead(LongSupplier clock, int mostBytes, MemoryLease memory) {
    this.memory = memory;
    this.clock = clock;
    this.mostBytes = mostBytes;
    accountedNanos = clock.getAsLong();
  }

  /** Reads what is due by now. */
  synchronized void fillFrom(Socket socket) {
    long now = clock.getAsLong();
    dueBytes =
        Math.min(
            MOST_DUE_BYTES,
            dueBytes + (now - accountedNanos) / 1e9 * PausedReadRate.BYTES_PER_SECOND);
    accountedNanos = now;
    while (!ended && !suspended && dueBytes >= CHUNK_BYTES) {
      ByteBuffer last = chunks.peekLast();
      if (last == null || last.limit() == last.capacity()) {
        if ((long) chunks.size() * CHUNK_BYTES >= mostBytes || !memory.take(CHUNK_BYTES)) {
          overflows = true;
          return;
        }

        last = ByteBuffer.allocate(CHUNK_BYTES);
        last.limit(0);
        chunks.add(last);
      }
      int read = readInto(last, socket);
      dueBytes = read > 0 ? dueBytes - read : 0;
      ended = read < 0;
      if (!last.hasRemaining()) {
        chunks.removeLast();
        memory.give(CHUNK_BYTES);
      }
    }
    overflows = false;
  }

  /** Whether bytes are due and there is no room for them, so the connection must go on. */
  boolean overflows() {
    return overflows;
  }

  synchronized boolean isEmpty() {
    return chunks.isEmpty();
  }

  /** Moves as many bytes as it has and as fit. Returns how many. */
  synchronized int drainTo(ByteBuffer target) {
    ByteBuffer first = chunks.peek();
    if (first == null) {
      return 0;
    }
    int count = Math.min(first.remaining(), target.remaining());
    target.put(first.array(), first.position(), count);
    first.position(first.position() + count);
    if (!first.hasRemaining()) {
      chunks.remove();
      memory.give(CHUNK_BYTES);
    }
    return count;
  }

  /** Counts bytes that the broker read from the socket itself toward those that are due. */
  synchronized void bypassed(int bytes) {
    dueBytes = Math.max(0, dueBytes - Math.max(0, bytes));
  }

  /** While suspended it reads nothing, and so runs empty. */
  synchronized void suspend(boolean on) {
    suspended = on;
    overflows &= !on;
  }

  /** Whether bytes were discarded, so that what follows in the socket makes no sense. */
  synchronized boolean isCutShort() {
    return cutShort;
  }

  /** Frees the bytes, once the connection is gone. */
  synchronized void discard() {
    cutShort |= !chunks.isEmpty();
    memory.give((long) chunks.size() * CHUNK_BYTES);
    chunks.clear();
    ended = true;
  }

  /**
   * Reads into the chunk. A failure counts as the end; the broker meets it itself, once it has read
   * all that came before.
   */
  private static int readInto(ByteBuffer chunk, Socket socket) {
    ByteBuffer free = ByteBuffer.wrap(chunk.array(), chunk.limit(), CHUNK_BYTES - chunk.limit());
    try {
      int read = socket.read(free);
      chunk.limit(free.position());
      return read;
    } catch (IOException broken) {
      return -1;
    }
  }
}
