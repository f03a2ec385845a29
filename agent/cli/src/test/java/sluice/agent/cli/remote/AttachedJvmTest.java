package sluice.agent.cli.remote;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.lang.reflect.InvocationTargetException;
import java.util.Properties;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class AttachedJvmTest {
  private final Properties listed = new Properties();
  private final AtomicInteger calls = new AtomicInteger();

  private AttachedJvm.Call failingOnce(String message) {
    return () -> {
      if (calls.incrementAndGet() == 1) {
        throw new InvocationTargetException(new IOException(message));
      }
      return listed;
    };
  }

  @Test
  void propertiesThatChangedWhileTheyWereListedAreAskedForAgain() throws IOException {
    assertThat(AttachedJvm.readProperties(failingOnce("java.lang.NullPointerException")))
        .isSameAs(listed);
  }

  @Test
  void anyOtherFailureIsReportedAtOnce() {
    assertThatThrownBy(() -> AttachedJvm.readProperties(failingOnce("Connection refused")))
        .hasMessageContaining("cannot reach that JVM: Connection refused");
  }
}
