package sluice.controller.link;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.model.LinkLimit;

class MonitorTest {
  private long nowNanos = SECONDS.toNanos(1000);
  private final Echoes echoes = new Echoes(() -> nowNanos);
  private final Monitor monitor = new Monitor();

  @ParameterizedTest
  @ValueSource(longs = {-120_000, 0, 1_700_000_000_000L})
  void theOneWayDelayHasNoClockOffsetInIt(long offsetMillis) {
    period(20, 10, offsetMillis);
    period(90, 80, offsetMillis);

    assertThat(monitor.roundTrip()).isEqualTo(90);
    assertThat(monitor.oneWay()).isEqualTo(80);
    assertThat(monitor.jitter()).isEqualTo(70 / 16.0);
  }

  @Test
  void theQuickestAcknowledgementOfAPeriodCounts() {
    echoes.sent(1);
    echoes.sent(2);
    pass(30);
    echoes.acknowledged(1);
    echoes.acknowledged(99);
    pass(500);
    echoes.acknowledged(2);
    read();

    assertThat(monitor.roundTrip()).isEqualTo(30);
  }

  @Test
  void aProbeThatGoesUnansweredRaisesTheAlarm() {
    IntStream.range(0, 12).forEach(i -> period(20, 10, 0));
    assertThat(monitor.isProven()).isTrue();
    for (int i = 0; i < 6; i++) {
      echoes.startProbe();
      pass(1000);
      read();
    }

    assertThat(monitor.alarm()).isEqualTo("its round trip is over 1000 ms");
    assertThat(monitor.missed()).isEqualTo(5);
    assertThat(monitor.isProven()).isFalse();
  }

  @Test
  void aLineIsDownFromItsThirdFailureUntilAnAnswer() {
    IntStream.range(0, 3).forEach(i -> echoes.failed());
    read();
    assertThat(monitor.alarm()).isEqualTo("it is down");

    period(20, 10, 0);
    assertThat(monitor.alarm()).isEmpty();
  }

  private void period(long roundTripMillis, long inwardMillis, long offsetMillis) {
    echoes.startProbe();
    pass(roundTripMillis);
    echoes.answered();
    echoes.stamped(NANOSECONDS.toMillis(nowNanos) - inwardMillis + offsetMillis);
    read();
  }

  private void pass(long millis) {
    nowNanos += MILLISECONDS.toNanos(millis);
  }

  private void read() {
    monitor.read(
        echoes, new Surroundings(Double.NaN, 0.1, 0, Double.NaN), LinkLimit.USUAL, nowNanos);
  }
}
