package sluice.it.fleet;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.Timeout;
import sluice.it.support.Matrix;
import sluice.testbed.BrokerKind;
import sluice.testbed.Clients;
import sluice.testbed.fleet.Drill;
import sluice.testbed.fleet.Field;

/** Tests that share a field, which each leaves as it found it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@Timeout(value = 180, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
abstract class FieldTest {
  protected final Clients clients = new Clients();
  protected Field field;
  private Drill drill;

  protected void start(BrokerKind kind, String secondScheme) throws Exception {
    field = new Field(kind, () -> Matrix.broker(kind, Matrix.java()), secondScheme);
    field.start();
  }

  protected Drill drill() {
    drill = new Drill(field, 300);
    return drill;
  }

  protected void assertEachArrivedOnce(Drill done) throws Exception {
    assertThat(done.sent()).isGreaterThan(50);
    assertThat(done.lost()).isZero();
    assertThat(done.repeated()).isZero();
    // Classic puts a repeat that it catches there.
    assertThat(field.count("ActiveMQ.DLQ")).isZero();
  }

  @AfterEach
  void mend() throws Exception {
    if (drill != null) {
      drill.close();
    }
    clients.close();
    clients.failures().clear();
    field.reset();
    assertThat(field.brokers().stream().flatMap(broker -> broker.jvm().output().stream()))
        .noneMatch(line -> line.contains(" fault in"));
  }

  @AfterAll
  void stop() throws Exception {
    if (field != null) {
      field.close();
    }
  }
}
