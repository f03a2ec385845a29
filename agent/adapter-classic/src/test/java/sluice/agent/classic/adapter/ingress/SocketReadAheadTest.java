package sluice.agent.classic.adapter.ingress;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import java.nio.ByteBuffer;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import sluice.spi.host.MemoryLease;
import sluice.spi.ingress.PausedReadRate;

class SocketReadAheadTest {
  private static final int MOST = 64 * 1024;

  private long nowNanos;
  private int sent;
  private final SocketReadAhead ahead =
      new SocketReadAhead(() -> nowNanos, MOST, new AmpleMemory());

  private static final class AmpleMemory implements MemoryLease {
    @Override
    public boolean take(long bytes, Claim claim) {
      return true;
    }

    @Override
    public void force(long bytes) {}

    @Override
    public long overdraft() {
      return 0;
    }

    @Override
    public void end() {}
  }

  @AfterEach
  void giveBackTheMemory() {
    ahead.discard();
  }

  /** A sender that never pauses, in pieces that fit no chunk. */
  private int flood(ByteBuffer into) {
    int count = Math.min(1000, into.remaining());
    for (int i = 0; i < count; i++) {
      into.put((byte) (sent++ % 251));
    }
    return count;
  }

  private void pass(int seconds) {
    for (int i = 0; i < 5 * seconds; i++) {
      nowNanos += 200_000_000;
      ahead.fillFrom(this::flood);
    }
  }

  @Test
  void readsAtItsRateAndGivesTheBytesBackInOrder() {
    pass(2);

    assertThat(sent).isCloseTo(2 * PausedReadRate.BYTES_PER_SECOND, within(4096));
    ByteBuffer all = ByteBuffer.allocate(sent);
    while (!ahead.isEmpty()) {
      ahead.drainTo(all);
    }
    assertThat(all.hasRemaining()).isFalse();
    for (int i = 0; i < sent; i++) {
      assertThat(all.get(i)).isEqualTo((byte) (i % 251));
    }
  }

  @Test
  void readsEnoughToEmptyAClosingClientsBufferInTwoThirdsOfItsWait() {
    SocketReadAhead roomy = new SocketReadAhead(() -> nowNanos, 1 << 20, new AmpleMemory());

    for (int second = 0; second < 10; second++) {
      nowNanos += 1_000_000_000;
      roomy.fillFrom(this::flood);
    }

    assertThat(sent).isGreaterThanOrEqualTo(256 * 1024);
  }

  @Test
  void takesNothingWhileTheBrokerItselfReadsFastEnough() {
    for (int i = 0; i < 50; i++) {
      nowNanos += 100_000_000;
      ahead.fillFrom(this::flood);
      ahead.bypassed(PausedReadRate.BYTES_PER_SECOND / 10);
    }

    assertThat(sent).isZero();
  }

  @Test
  void onceFullItAsksTheConnectionToGoOnUntilThereIsRoom() {
    pass(5);
    assertThat(sent).isEqualTo(MOST);
    assertThat(ahead.overflows()).isTrue();

    while (!ahead.isEmpty()) {
      ahead.drainTo(ByteBuffer.allocate(4096));
    }
    ahead.fillFrom(this::flood);

    assertThat(ahead.overflows()).isFalse();
  }
}
