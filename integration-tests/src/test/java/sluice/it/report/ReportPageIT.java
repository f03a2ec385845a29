package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import sluice.testbed.Reports;

/** The page, text and JSON of {@code report}, on the logs of scripted JVMs. */
class ReportPageIT extends PageTest {
  private static final long DAY_MILLIS = 86_400_000;

  @Test
  void aLinksCeilingStepsWithItsRate() throws Exception {
    broker()
        .row("pipe", "field", "rate=300000")
        .run(10, jvm -> jvm.carry("field", 1, 300_000))
        .row("pipe", "field", "rate=600000")
        .run(10, jvm -> jvm.carry("field", 1, 600_000));

    assertThat(report()).containsPattern("field +broker +low .* 100% +300 KB/s to 600 KB/s");
    assertThat(json().at("/linkUse/0/share").asDouble()).isEqualTo(1);
    List<Double> ceiling = heights("link broker field", "its rate");
    assertThat(ceiling.get(0)).isGreaterThan(ceiling.get(39));
    assertThat(heights("link broker field", "low").subList(0, 40))
        .as("the link is drawn full")
        .isEqualTo(ceiling);
    assertThat(browser.texts("figure h2")).contains("Use of field, whose rate changes");
  }

  @Test
  void aPolicyHasOneColourAndAnImportanceItsName() throws Exception {
    broker()
        .declare("alerts", 9)
        .declare("bulk", 1)
        .row("pipe", "(dispatch)", "rate=1000")
        .run(
            5,
            jvm ->
                jvm.deliver("alerts", 5, 2, 1)
                    .deliver("bulk", 5, 900, 1)
                    .count("bulk", "dropped", 7)
                    .count("bulk", "refused", 1)
                    .carry("(dispatch)", 9, 100)
                    .carry("(dispatch)", 2, 100)
                    .carry("(dispatch)", 1, 700));
    report();

    String colours =
        "[...document.querySelectorAll('figure path')].filter(path => path.textContent.startsWith('%s')).map(path => getComputedStyle(path).%s)";
    List<String> bulk = browser.strings(colours.formatted("bulk", "stroke"));
    assertThat(legend("Dropped or refused a second"))
        .containsExactly("bulk: dropped", "bulk: refused");
    assertThat(bulk).hasSizeGreaterThan(5).containsOnly(bulk.get(0));
    List<String> alerts = browser.strings(colours.formatted("alerts", "stroke"));
    assertThat(alerts).containsOnly(alerts.get(0)).doesNotContainAnyElementsOf(bulk);
    assertThat(browser.strings(colours.formatted("critical", "fill")))
        .hasSize(1)
        .doesNotContain(bulk.get(0), alerts.get(0));
    assertThat(legend("link broker (dispatch)"))
        .containsExactly("critical", "importance 2", "low", "its rate");
  }

  @Test
  void aStallThatNeverEndedIsInTheReport() throws Exception {
    broker()
        .declare("alerts", 9)
        .row("target", "alerts", "p99=50000000 boost=1")
        .run(5, jvm -> jvm.deliver("alerts", 5, 18, 2))
        .hold("pager", "alerts", "the consumer itself", "messages=120")
        .gauge("alerts", "waiting", 120)
        .run(25, jvm -> {});

    assertThat(report())
        .containsPattern(
            "alerts +broker +total +20.* ms +20.* ms +18.* ms +2.* ms +stalled for 24 s; target missed")
        .containsPattern("pager +alerts.queue .* the consumer itself")
        .containsPattern("alerts +50 ms +18.* ms +1 +missed: a message waited 24 s");
    assertThat(json().at("/targets/0/missed").asBoolean()).isTrue();
    assertThat(browser.texts("#headline.alarm")).containsExactly("Traffic waited at alerts.queue");
    assertThat(browser.texts("section h2")).contains("Latency over the whole period");
    assertThat(table("latency").get(1))
        .startsWith("alerts | stalled for 24 s")
        .contains("50 ms, missed: a message waited 24 s |");
  }

  @Test
  void modesAndARefusedEditHaveNotices() throws Exception {
    ScriptedJvm.Step traffic = jvm -> jvm.deliver("bulk", 10, 5, 1);
    broker()
        .declare("bulk", 1)
        .status("mode=observe")
        .run(4, traffic)
        .status("mode=off")
        .run(3, jvm -> {})
        .status("mode=enforce")
        .mark("reload", "policy file reloaded: changed 'bulk'")
        .run(4, traffic)
        .status("mode=enforce rejected=true")
        .mark("rejected", "qos.yaml:7: unknown key")
        .run(4, traffic);

    String[] told = {
      "The mode was 'observe' for 4 s",
      "The mode was 'off' for 3 s",
      "was refused: qos.yaml:7: unknown key"
    };
    assertThat(report()).contains(told);
    assertThat(json().toString()).contains(told);
    assertThat(browser.texts("#notices").get(0)).contains(told);
    assertThat(legend("Delivered a second")).contains("mode off");
    assertThat(heights("Delivered a second", "bulk")).as("no zeros while off").hasSize(12);
    assertThat(table("latency").get(1)).contains("10/s");
    assertThat(browser.texts("#about").get(0)).contains("changed 'bulk'");
  }

  @Test
  void runsOfDifferentLengthsAreComparedAsRates() throws Exception {
    broker()
        .declare("bulk", 1)
        .run(30, jvm -> jvm.deliver("bulk", 100, 5, 400).count("bulk", "dropped", 2));
    // This run has no stage 'total', so only the time in the broker can be compared.
    jvm("before", "broker", "east", ScriptedJvm.START_MILLIS - DAY_MILLIS)
        .declare("bulk", 1)
        .run(
            5,
            jvm ->
                jvm.count("bulk", "delivered", 100)
                    .time("bulk", "waiting", 100, 50)
                    .count("bulk", "dropped", 4));

    assertThat(report("--compare=" + folder.resolve("before")))
        .containsPattern("bulk +broker +0/s +0/s +100/s +100/s +4/s +2/s");
    assertThat(table("counts").get(1))
        .startsWith("bulk | broker | now | enforce | 0/s | 100/s | 0 | 2/s");
    assertThat(table("counts").get(2))
        .startsWith("bulk | broker | before | enforce | 0/s | 100/s | 0 | 4/s");
    assertThat(headline()).isEqualTo("Policy bulk: 2/s dropped");
    assertThat(table("latency").get(1)).contains("2/s dropped");
    assertThat(table("latency").get(2)).contains("4/s dropped");
    assertThat(browser.texts("figure h2")).contains("p99 over time: waiting");
    assertThat(legend("p99")).containsExactly("bulk", "bulk (before)");
  }

  @Test
  void jitterIsTheMeanOverTheMessages() throws Exception {
    broker()
        .run(9, jvm -> jvm.deliver("bulk", 100, 5, 1).gauge("bulk", "jitter", ScriptedJvm.MILLI))
        .run(
            1,
            jvm -> jvm.deliver("bulk", 100, 5, 1).gauge("bulk", "jitter", 91 * ScriptedJvm.MILLI));

    assertThat(report()).containsPattern("MEAN JITTER\nbulk .* 10 ms\n");
    assertThat(table("counts").get(0)).endsWith("mean jitter");
    assertThat(table("counts").get(1)).endsWith("10 ms");
    assertThat(json().at("/policies/0/jitter").asDouble()).isEqualTo(10);
    assertThat(json().at("/policies/0/worstJitter").asDouble()).isEqualTo(91);
  }

  @Test
  void theRatesOfSeveralBrokersAddUpAndAnApplicationHasItsOwnStages() throws Exception {
    for (String name : List.of("east", "west")) {
      jvm("logs", "broker", name, ScriptedJvm.START_MILLIS)
          .declare("jobs", 4)
          .row("pipe", "(dispatch)", "rate=100000")
          .run(10, jvm -> jvm.deliver("jobs", 50, 30, 10).carry("(dispatch)", 4, 100_000));
    }
    // It has the brokers' policy file, and so lists their rate.
    jvm("logs", "application", "worker", ScriptedJvm.START_MILLIS)
        .declare("jobs", 4)
        .row("pipe", "(dispatch)", "rate=100000")
        .run(
            10,
            jvm ->
                jvm.count("jobs", "delivered", 100)
                    .time("jobs", "end-to-end", 100, 35)
                    .time("jobs", "handling", 100, 8));

    assertThat(report())
        .contains("3 JVMs")
        .containsPattern("\\(dispatch\\) +broker +medium .* 200 KB +100%");
    assertThat(browser.texts("figure h2")).contains("Use of (dispatch), whose rate is 200 KB/s");
    assertThat(table("latency"))
        .anyMatch(row -> row.matches("jobs . application . flowing . end-to-end . 35.* 100/s.*"))
        .anyMatch(row -> row.matches("jobs . broker . flowing . total . 40.* 100/s.*"));
    assertThat(legend("p99"))
        .containsExactlyInAnyOrder("jobs, application: end-to-end", "jobs, broker: total");

    browser.click("option[value=handling]");
    assertThat(browser.texts("figure h2")).contains("p99 over time: handling");
    assertThat(legend("p99")).containsExactly("jobs, application");
  }

  @Test
  void gapsOfDaysTakeLittleRoomAndLowerNoRate() throws Exception {
    ScriptedJvm.Step traffic = jvm -> jvm.deliver("jobs", 100, 30, 10);
    broker()
        .declare("jobs", 4)
        .declare("old", 4)
        .mark("rejected", "long ago")
        .run(20, traffic)
        .run(1, jvm -> jvm.deliver("jobs", 100, 30, 10).deliver("old", 1, 1, 1));
    jvm("logs", "broker", "east", ScriptedJvm.START_MILLIS + 3 * DAY_MILLIS)
        .declare("jobs", 4)
        .run(19, traffic);

    assertThat(report())
        .contains("The logs cover 40 s, and have gaps of 3 days")
        .doesNotContain("was refused");
    assertThat(table("latency").get(1)).startsWith("jobs").contains("100/s");
    assertThat(table("latency").get(2)).startsWith("old").contains("no longer in the file");
    List<Double> heights = heights("Delivered a second", "jobs");
    assertThat(heights).hasSize(40).containsOnly(heights.get(0));
    assertThat(browser.texts("[data-key=p99] .band")).containsExactly("no logs for 3 days");
    assertThat(browser.evaluate("document.querySelector('.band').getBBox().width").asDouble())
        .isBetween(10.0, 60.0);
    assertThat(browser.texts("[data-key=p99] text")).contains("01-15 08:00", "01-18 08:00");
  }

  @Test
  void theTopologyShowsAnAlarmAndASilentBroker() throws Exception {
    broker()
        .row(
            "broker",
            "east",
            "node=east heard=true bridges=" + ScriptedJvm.word("hill 40 ms, west 2 ms"))
        .row("broker", "hill", "node=east heard=true bridges=" + ScriptedJvm.word("east 41 ms"))
        .row("broker", "west", "node=east heard=false")
        .row("connection", "to_hill", "node=east type=bridge peer=hill state=up alarm=slow")
        .run(2, jvm -> {});
    report();

    assertThat(browser.texts(".topology text")).containsExactly("east", "hill", "west");
    assertThat(browser.texts(".topology line.alarm"))
        .containsExactly("east to hill 40 ms", "hill to east 41 ms");
    assertThat(browser.texts(".topology line:not(.alarm)")).containsExactly("east to west 2 ms");
    assertThat(browser.texts(".topology circle.silent")).containsExactly("west");
  }

  /** Opens the page for the folder {@code logs}, and returns the text report. */
  private String report(String... options) throws Exception {
    return openPageOf(
        Stream.concat(Stream.of("report", folder.resolve("logs").toString()), Stream.of(options))
            .toArray(String[]::new));
  }

  private JsonNode json() throws Exception {
    return Reports.parse(jar.command("report", folder.resolve("logs").toString(), "--json"));
  }
}
