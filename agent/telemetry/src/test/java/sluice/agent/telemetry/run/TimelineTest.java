package sluice.agent.telemetry.run;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.enforcement.metrics.CounterKind;

class TimelineTest {
  private static final long START_MILLIS = 1_700_000_000_123L;

  @Test
  void aSteadyRateStaysSteadyWhateverTheGapsBetweenLogs() {
    Random random = new Random(1);
    for (int trial = 0; trial < 50; trial++) {
      Coverage logged = new Coverage();
      List<Sample> intervals = new ArrayList<>();
      long millis = START_MILLIS;
      for (int left = 1 + random.nextInt(900); left > 0; left--) {
        intervals.add(interval(millis, 1000, 1000));
        millis += 1000 + (random.nextInt(20) == 0 ? 1L << random.nextInt(30) : 0);
      }
      Collections.shuffle(intervals, random);
      intervals.forEach(each -> logged.add(each.startMillis, each.endMillis));
      Timeline timeline = new Timeline(logged, 1000);
      intervals.forEach(timeline::add);

      assertThat(logged.millis()).isEqualTo(1000L * intervals.size());
      assertThat(delivered(timeline))
          .hasSizeLessThanOrEqualTo(360)
          .contains("1000")
          .isSubsetOf("1000", "null");
    }
  }

  @Test
  void aLiveTimelineKeepsItsLatestIntervalsAcrossAChangeOfTheirLength() {
    Timeline timeline = new Timeline();
    long millis = START_MILLIS;
    for (int i = 0; i < 400; i++) {
      long length = i < 390 ? 5000 : 200;
      timeline.append(interval(millis, length, length));
      millis += length;
    }

    assertThat(delivered(timeline)).hasSize(360).containsOnly("1000");
  }

  @Test
  void aVeryShortIntervalJoinsTheNext() {
    Timeline timeline = new Timeline();
    timeline.append(interval(START_MILLIS, 3, 1000));
    timeline.append(interval(START_MILLIS + 3, 1000, 1000));

    assertThat(delivered(timeline)).containsExactly("1000");
  }

  /** One in which a message is delivered each millisecond. */
  private static Sample interval(long startMillis, long millis, long everyMillis) {
    Sample interval = new Sample(startMillis, startMillis + millis, everyMillis);
    interval
        .add(RowKind.POLICY)
        .put("side", "broker")
        .put("name", "p")
        .put(CounterKind.DELIVERED, millis);
    return interval;
  }

  private static List<String> delivered(Timeline timeline) {
    String values =
        Pattern.compile("\"values\": \\[(.*?)]")
            .matcher(timeline.json().toString())
            .results()
            .findFirst()
            .orElseThrow()
            .group(1);
    return List.of(values.split(", ", -1));
  }
}
