package sluice.controller.link;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.model.ConnectionLimit;

class LinkMonitorTest {
  private long nowNanos = SECONDS.toNanos(1000);
  private final DelaySampler delays = new DelaySampler(() -> nowNanos);
  private final LinkMonitor monitor = new LinkMonitor();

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
    delays.sent(1);
    delays.sent(2);
    pass(30);
    delays.acknowledged(1);
    delays.acknowledged(99);
    pass(500);
    delays.acknowledged(2);
    read();

    assertThat(monitor.roundTrip()).isEqualTo(30);
  }

  @Test
  void aProbeThatGoesUnansweredRaisesTheAlarm() {
    IntStream.range(0, 12).forEach(i -> period(20, 10, 0));
    assertThat(monitor.isProven()).isTrue();
    for (int i = 0; i < 6; i++) {
      delays.startProbe();
      pass(1000);
      read();
    }

    assertThat(monitor.alarm()).isEqualTo("its round trip is over 1000 ms");
    assertThat(monitor.missed()).isEqualTo(5);
    assertThat(monitor.isProven()).isFalse();
  }

  @Test
  void aLineIsDownFromItsThirdFailureUntilAnAnswer() {
    IntStream.range(0, 3).forEach(i -> delays.failed());
    read();
    assertThat(monitor.alarm()).isEqualTo("it is down");

    period(20, 10, 0);
    assertThat(monitor.alarm()).isEmpty();
  }

  private void period(long roundTripMillis, long inwardMillis, long offsetMillis) {
    delays.startProbe();
    pass(roundTripMillis);
    delays.answered();
    delays.stamped(NANOSECONDS.toMillis(nowNanos) - inwardMillis + offsetMillis);
    read();
  }

  private void pass(long millis) {
    nowNanos += MILLISECONDS.toNanos(millis);
  }

  private void read() {
    monitor.read(
        delays, new DelayFactors(Double.NaN, 0.1, 0, Double.NaN), ConnectionLimit.USUAL, nowNanos);
  }
}
