package sluice.agent.report.sample;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.enforcement.meter.Side;
import sluice.policy.model.Snapshot;

class HealthTest {
  private final AtomicLong now = new AtomicLong();
  private final Health health = new Health(now::get);

  private Sample describe(boolean schedulerFailed) {
    Sample sample = new Sample(0, 0, 0);
    health.describe(sample, schedulerFailed);
    return sample;
  }

  private boolean works() {
    return describe(false).one(Kind.STATUS).is("working");
  }

  @BeforeEach
  void start() {
    health.started(Side.BROKER, "a broker");
    health.loaded(Snapshot.OFF, "loaded");
  }

  @Test
  void aRejectedEditIsAWarningUnlessNoPolicyIsInForce() {
    health.rejected("qos.yaml:1: wrong");
    assertThat(works()).isTrue();
    assertThat(describe(false).one(Kind.PROBLEM).text("text")).endsWith("qos.yaml:1: wrong");

    health.follows("other.yaml");
    assertThat(works()).isFalse();
  }

  @Test
  void aFaultFailsTheCheckForAMinuteAndOneInTheSchedulerWhileItIsDown() {
    health.countFault();
    now.addAndGet(SECONDS.toNanos(59));
    assertThat(works()).isFalse();

    now.addAndGet(SECONDS.toNanos(2));
    assertThat(works()).isTrue();
    assertThat(describe(true).one(Kind.STATUS).is("working")).isFalse();
  }

  @Test
  void aProviderThatIsNotGovernedFailsIt() {
    health.unmanaged("not supported");
    assertThat(works()).isFalse();
  }
}
