package sluice.policy.model;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import sluice.policy.parser.UnitParser;

class RateTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "220/s",
        "0.5/s",
        "1/min",
        "100/min",
        "2.5/min",
        "1/h",
        "7/h",
        "0.5/h",
        "1234.5/s"
      })
  void messagesAreSpelledAsTheyWereWritten(String written) {
    assertThat(new Rate(Rate.Unit.MESSAGES, UnitParser.messagesPerSecond(written), 0))
        .hasToString(written);
  }

  @ParameterizedTest
  @ValueSource(strings = {"930 KB/s", "1.5 MB/s", "12 B/s", "1 MB/min", "500 MB/h"})
  void bytesAreSpelledAsTheyWereWritten(String written) {
    assertThat(new Rate(Rate.Unit.BYTES, UnitParser.bytesPerSecond(written), 0))
        .hasToString(written);
  }
}
