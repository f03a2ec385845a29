package sluice.agent.runtime;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import org.junit.jupiter.api.Test;

class AgentLogTest {

  @Test
  void remarksOnManyPoliciesDoNotSilenceAFault() {
    ByteArrayOutputStream said = new ByteArrayOutputStream();
    PrintStream usual = System.err;
    System.setErr(new PrintStream(said, true, UTF_8));
    try {
      AgentLog log = new AgentLog();
      for (int policy = 0; policy < 1000; policy++) {
        log.once("policy " + policy, "a drop");
      }
      for (int time = 0; time < 2; time++) {
        log.fault("a gate", new IllegalStateException());
      }
    } finally {
      System.setErr(usual);
    }

    assertThat(said.toString(UTF_8).lines())
        .hasSize(201)
        .last()
        .asString()
        .contains("fault in a gate");
  }
}
