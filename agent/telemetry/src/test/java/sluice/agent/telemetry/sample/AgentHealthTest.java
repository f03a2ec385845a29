package sluice.agent.telemetry.sample;

import static java.util.concurrent.TimeUnit.SECONDS;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import sluice.enforcement.metrics.JvmRole;
import sluice.policy.model.PolicySnapshot;

class AgentHealthTest {
  private final AtomicLong now = new AtomicLong();
  private final AgentHealth health = new AgentHealth(now::get);

  private Sample describe(boolean schedulerFailed) {
    Sample sample = new Sample(0, 0, 0);
    health.describe(sample, schedulerFailed);
    return sample;
  }

  private boolean works() {
    return describe(false).one(RowKind.STATUS).is("working");
  }

  @BeforeEach
  void start() {
    health.started(JvmRole.BROKER, "a broker");
    health.loaded(PolicySnapshot.OFF, "loaded");
  }

  @Test
  void aRejectedEditIsAWarningUnlessNoPolicyIsInForce() {
    health.rejected("qos.yaml:1: wrong");
    assertThat(works()).isTrue();
    assertThat(describe(false).one(RowKind.PROBLEM).text("text")).endsWith("qos.yaml:1: wrong");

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
    assertThat(describe(true).one(RowKind.STATUS).is("working")).isFalse();
  }

  @Test
  void anErrorIsForgottenOnceItIsMended() {
    health.schedulerFailed("the scheduler hangs");
    health.rejected("qos.yaml:1: wrong");
    assertThat(describe(false).one(RowKind.STATUS).text("last-error")).endsWith("wrong");

    health.loaded(PolicySnapshot.OFF, "reloaded");
    assertThat(describe(false).one(RowKind.STATUS).text("last-error")).endsWith("hangs");

    health.schedulerRestarted("it runs");
    assertThat(describe(false).one(RowKind.STATUS).text("last-error")).isEmpty();
    assertThat(describe(false).all(RowKind.MARK))
        .map(mark -> mark.text("type"))
        .containsExactly("reload", "fault", "rejected", "reload", "restart");
  }

  @Test
  void aProviderThatIsNotGovernedFailsIt() {
    health.unmanaged("not supported");
    assertThat(works()).isFalse();
  }
}
