package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import sluice.it.support.Matrix;

/** The page of {@code plan} in a browser. */
@Tag(Matrix.SLOW)
class PlanPageIT extends PageTest {
  @Test
  void theManualsExampleOpensWithTheLoadAtWhichEachQueueGrows() throws Exception {
    String printed =
        plan(
            "capacity: {dispatch: 930 KB/s}\npolicies: [{when: {topic: alerts}, importance: critical}]",
            "--line=1MB/s",
            "--sweep=0.05,1",
            "--class=topic: alerts, rate: 5/s, size: 1 KB, consumers: 15, arrivals: steady",
            "--class=topic: bulk, rate: 40/s, size: 16 KB, consumers: 15, arrivals: steady");

    List<String> sentences = browser.texts(".findings li");
    assertThat(headline()).matches("Trouble starts at about 0\\.(1|09\\d)x the load");
    assertThat(sentences.get(0))
        .matches("'bulk': its queue starts to grow at about 0\\.(1|09\\d)x the load.");
    assertThat(sentences.get(1)).startsWith("'alerts': its queue starts to grow at about 11");
    assertThat(printed).startsWith(String.join("\n", sentences));
    assertThat(isOnFirstScreen(".findings")).isTrue();

    // No piece of a line climbs far, so none can pass far from the simulator's figure.
    String steepest =
        """
        Math.max(...[...document.querySelectorAll('[data-key^="Delay, p99"] .line')].flatMap(line =>
          [...line.getAttribute('d').matchAll(/(?= ([\\d.]+)(?:h0)?L[\\d.]+ ([\\d.]+))/g)].map(piece => Math.abs(piece[1] - piece[2]))))""";
    assertThat(browser.evaluate(steepest).asDouble()).isBetween(1.0, 10.0);
    assertThat(heights("Delay, p99, by load", "bulk")).hasSizeGreaterThan(12);
  }

  @Test
  void anOverloadedQueueComesBeforeQuietOnesAndThePageNamesItsInputs() throws Exception {
    Stream<String> quiet =
        IntStream.range(0, 9)
            .mapToObj("--class=queue: quiet-%d, rate: 1/min, size: 1 KB"::formatted);
    plan(
        "mode: enforce",
        Stream.concat(
                quiet,
                Stream.of(
                    "--class=queue: jobs, rate: 20/s, size: 1 KB, work: 100 ms, arrivals: steady"))
            .toArray(String[]::new));

    assertThat(browser.texts(".findings li").get(0))
        .startsWith("'jobs': its queue starts to grow at about 0.5");
    assertThat(legend("Delay, p99, by load")).hasSize(8).startsWith("jobs");
    assertThat(table("Figures").get(1)).startsWith("jobs");
    assertThat(browser.texts("#choice-note").get(0)).startsWith("The plots show 8 of 10 classes");
    assertThat(browser.texts("#about").get(0)).contains("qos.yaml", "10 classes");
    assertThat(table("Inputs"))
        .contains(
            "class quiet-0 | 1/min at random to queue 'quiet-0', 1.1 KB with headers, 1 consumer")
        .anyMatch(row -> row.startsWith("command | plan "));
  }

  @Test
  void theTableOfManyClassesReachesTheLoadWithTrouble() throws Exception {
    Stream<String> classes =
        IntStream.range(0, 150)
            .mapToObj(
                i ->
                    "--class=queue: q%d, rate: 1/s, size: 1 KB, arrivals: steady, work: %d ms"
                        .formatted(i, i == 149 ? 900 : 1));
    plan("mode: enforce", Stream.concat(classes, Stream.of("--no-search")).toArray(String[]::new));

    assertThat(headline()).isEqualTo("Trouble starts between 1x and 1.5x the load");
    assertThat(table("Figures")).hasSize(1 + 150 * 5);
    assertThat(browser.texts(".troubled td:nth-child(-n+2)"))
        .containsExactly("q149", "1.5x", "q149", "2x");
    assertThat(table("Figures").get(1)).startsWith("q149");
  }

  @Test
  void theDesignsHavePlotsToo() throws Exception {
    openPageOf("plan", "designs", "--rates=10,15");

    assertThat(legend("Mean delay, by load")).containsExactly("lock-based", "Active Object");
    assertThat(browser.texts("#about").get(0)).contains("--rates=10,15");
  }

  private String plan(String policy, String... options) throws Exception {
    Path file = Files.writeString(folder.resolve("qos.yaml"), policy);
    return openPageOf(
        Stream.concat(Stream.of("plan", file.toString()), Stream.of(options))
            .toArray(String[]::new));
  }
}
