package sluice.it.support;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

/** Test JVMs that choose from the same ports can join each other's clusters. */
class ForkPortsIT {
  @Test
  void theBuildGivesThisJvmTheNumberThatSelectsItsOwnPorts() {
    assertThat(Integer.getInteger("sluice.fork")).isPositive();
  }
}
