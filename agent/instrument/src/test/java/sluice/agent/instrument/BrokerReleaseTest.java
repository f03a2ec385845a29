package sluice.agent.instrument;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class BrokerReleaseTest {
  @ParameterizedTest
  @CsvSource({
    "Artemis 2.19.1, 2.16, 2.24, true",
    "Artemis 2.16.0, 2.16, 2.24, true",
    "Artemis 2.24.0, 2.16, 2.24, false",
    "Artemis 2.9.0, 2.16, '', false",
    "Artemis 2.16.0.redhat-00012, 2.16, 2.17, true",
    "ActiveMQ Classic 5.15.9, '', 5.15.16, true",
    "ActiveMQ Classic 6.0.0-SNAPSHOT, 5.16, '', true",
    "Artemis of unknown version, 2.31, '', true",
    "Artemis of unknown version, '', 2.31, false"
  })
  void comparesByNumbers(String name, String since, String before, boolean isWithin) {
    assertThat(BrokerRelease.in(name).isWithin(since, before)).isEqualTo(isWithin);
  }
}
