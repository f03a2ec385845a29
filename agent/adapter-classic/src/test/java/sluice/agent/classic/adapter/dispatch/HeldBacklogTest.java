package sluice.agent.classic.adapter.dispatch;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class HeldBacklogTest {
  private static final long SECOND = 1_000_000_000L;
  private static final int PREFETCH = 10;

  private final HeldBacklog backlog = new HeldBacklog();
  private long now;

  /** Each message is held for the first time, and then keeps the consumer full for the second. */
  private void deliver(int messages, int waiting, long heldNanos, long fullNanos) {
    for (int i = 0; i < messages; i++) {
      backlog.held(waiting - i, now);
      now += heldNanos;
      backlog.released(true, waiting - i - 1, now);
      now += fullNanos;
    }
  }

  @Test
  void nothingIsExcusedForAConsumerThatWasNeverHeld() {
    assertThat(backlog.excused(5000, true, PREFETCH, now)).isZero();
    assertThat(backlog.excused(5000, false, PREFETCH, now)).isZero();
  }

  @Test
  void allIsExcusedWhileAHeldConsumerHasRoom() {
    backlog.held(1, now);

    assertThat(backlog.excused(5000, false, PREFETCH, now)).isEqualTo(5000);
  }

  @Test
  void aConsumerThatIsBusyBetweenLongHoldsIsExcusedTheirBacklogButNotWhatCameSince() {
    deliver(200, 3000, 58 * SECOND, 2 * SECOND);

    assertThat(backlog.excused(2810, true, PREFETCH, now)).isEqualTo(2800);
  }

  @Test
  void aConsumerThatNeverAcknowledgesIsSoonExcusedNothing() {
    deliver(PREFETCH, 3000, SECOND / 100, 0);

    assertThat(backlog.excused(2990, true, PREFETCH, now + SECOND)).isZero();
  }

  @Test
  void theExcuseEndsWithTheBacklog() {
    deliver(100, 100, SECOND, 0);

    assertThat(backlog.excused(5000, false, PREFETCH, now)).isZero();
  }
}
