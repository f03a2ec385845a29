package sluice.it.report;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.BrokerTest;
import sluice.it.support.Inbox;
import sluice.it.support.Matrix;
import sluice.it.support.Traffic;
import sluice.testbed.Broker;
import sluice.testbed.Reports;

/** One run with hostile names, as a browser and Prometheus's own checker see it. */
@Tag(Matrix.ONCE)
class PagesIT extends BrokerTest {
  private static final String POLICY_NAME = "</script><img src=x onerror=alert(1)> \"q\" \\";
  private static final String SCRIPT = "<script>alert(2)</script>";
  private static final String QUOTES = "say \"it's\"\nTag=forged\r#sluice mark";

  /** The WCAG contrast of the weakest text on the page's paper. */
  private static final String CONTRAST =
      """
      (() => {
        const light = colour => colour.match(/\\d+/g).slice(0, 3).map(c => ((c / 255 + 0.055) / 1.055) ** 2.4)
          .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
        const paper = light(getComputedStyle(document.body).backgroundColor);
        const inks = [...document.querySelectorAll('h1, h2, p, th, td, li, svg text')]
          .map(each => light(getComputedStyle(each)[each.tagName === 'text' ? 'fill' : 'color']));
        return {paper, least: Math.min(...inks.map(ink => Math.max(ink / paper, paper / ink)))};
      })()""";

  private static final Path MONITORING = Path.of("../docs/monitoring");

  private Broker broker;
  private int port;
  private Path page;
  private Browser browser;

  @BeforeAll
  void run() throws Exception {
    port = Broker.freePort();
    broker = Matrix.broker();
    String policy =
        """
        report: {directory: logs, interval: 200 ms, http: %d}
        capacity: {dispatch: 200 KB/s}
        conditions: {behind: {metric: backlog, above: 50, hold: 0}}
        subscribers: {max: 10}
        fleet: {period: 200 ms, brokers: {near: "tcp://127.0.0.1:%d", a-broker-with-a-long-name: "tcp://192.0.2.1:1"}}
        policies:
          - {name: '%s', when: {queue: "/(?s)(<script|say).*/"}, importance: high}
          - {name: bulk, when: {queue: bulk}, importance: low, max-backlog: 100, on-drop: discard, target: {p99: 10 ms}}
          - {name: unused, when: {queue: none, condition: behind}, importance: low}
        """
            .formatted(port, broker.port("tcp"), POLICY_NAME);
    share(broker.withAgent("name=near,policy=" + Files.writeString(broker.policyFile(), policy)));

    Session consumer = clients.session(broker.nativeUrl(), SCRIPT);
    List<Inbox> inboxes =
        List.of(Inbox.of(consumer, "queue://" + SCRIPT), Inbox.of(consumer, "queue://" + QUOTES));
    Inbox bulk = Inbox.of(consumer, "queue://bulk");
    Session source = clients.session(broker.nativeUrl(), QUOTES);
    Traffic.send(source, "queue://bulk", 300, 2000, DeliveryMode.NON_PERSISTENT);
    Traffic.send(source, "queue://" + SCRIPT + ",queue://" + QUOTES, 50);
    broker.reload(policy + "  - {name: later, when: {queue: later}, importance: low}");
    inboxes.forEach(inbox -> inbox.awaitAll(50));
    await().until(() -> bulk.numbers().contains(299));
    await()
        .until(
            () ->
                Reports.json("report", broker.logs().toString())
                    .path("marks")
                    .findValuesAsText("type")
                    .contains("condition"));
    page = broker.logs().resolveSibling("report.html");
    Reports.text("report", broker.logs().toString(), "--html", page.toString());
  }

  @AfterAll
  void closeBrowser() {
    if (browser != null) {
      browser.close();
    }
  }

  @ParameterizedTest
  @CsvSource({"1280, light", "360, light", "360, dark"})
  void theStoredPageIsWholeAndReadable(int width, String scheme) throws Exception {
    browser().open(page.toUri().toString(), width, scheme);

    assertDrawn();
    assertThat(browser.texts("figure h2")).contains("Dropped or refused a second", "Subscribers");
    assertThat(browser.texts("td")).contains("waits near or pass the target", "(not heard from)");
    assertThat(browser.texts("[data-key=latency] td")).contains("low", "high");
    assertThat(browser.texts("[data-key=targets] .troubled td")).contains("bulk", "10 ms");
    assertThat(browser.texts(".topology text")).contains("near");
    assertThat(browser.texts("g.mark title"))
        .anyMatch(mark -> mark.contains("reloaded"))
        .anyMatch(mark -> mark.contains("behind"));
    assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
        .isLessThanOrEqualTo(width);
    assertThat(
            browser
                .evaluate(
                    "Math.min(...[...document.querySelectorAll('svg text, td, li')].map(each => parseFloat(getComputedStyle(each).fontSize)))")
                .asDouble())
        .isGreaterThanOrEqualTo(12);
    assertThat(
            browser
                .evaluate(
                    "[...document.querySelectorAll('svg text')].every(each => each.getBBox().x >= 0 && each.getBBox().x + each.getBBox().width <= each.ownerSVGElement.clientWidth)")
                .asBoolean())
        .as("no label is cut")
        .isTrue();
    JsonNode contrast = browser.evaluate(CONTRAST);
    assertThat(contrast.path("paper").asDouble() < 0.1).isEqualTo(scheme.equals("dark"));
    assertThat(contrast.path("least").asDouble()).isGreaterThan(4.5);
    assertThat(browser.requests()).containsExactly(page.toUri().toString());
  }

  @Test
  void aComparisonDrawsBothRuns() throws Exception {
    Path both = page.resolveSibling("both.html");
    Reports.text(
        "report",
        broker.logs().toString(),
        "--compare",
        broker.logs().toString(),
        "--html",
        both.toString());
    browser().open(both.toUri().toString(), 1280, "light");

    assertDrawn();
    assertThat(browser.texts("path.earlier title")).contains("bulk (before)");
  }

  @Test
  void theLivePageAsksOnlyItsOwnServerAndFollowsTheTraffic() throws Exception {
    String home = "http://127.0.0.1:" + port + "/";
    browser().open(home, 1280, "light");
    assertDrawn();

    Traffic.send(clients.session(broker.nativeUrl(), null), "queue://fresh", 1);
    await().until(() -> browser.texts("td").contains("fresh"));
    assertThat(browser.texts("#summary h2"))
        .hasSize(2)
        .last()
        .asString()
        .startsWith("Latency in the last");
    assertThat(browser.requests()).containsOnly(home, home + "data.json");
    assertThat(browser.console()).isEmpty();
  }

  @Test
  void namesStayTextInLogsAndTerminals() throws Exception {
    JsonNode report = Reports.json("report", broker.logs().toString());
    assertThat(report.path("destinations").findValuesAsText("name")).contains(SCRIPT, QUOTES);
    assertThat(report.path("warnings")).isEmpty();
    assertThat(Reports.policy(report, "broker", POLICY_NAME).at("/counts/delivered").asInt())
        .isEqualTo(100);

    String file = Reports.text("init", broker.jvm().pid());
    assertThat(file.lines())
        .noneMatch(line -> line.startsWith("Tag=") || line.startsWith("#sluice"));
    assertThat(
            Reports.json(
                    "check", Files.writeString(page.resolveSibling("start.yaml"), file).toString())
                .path("warnings"))
        .isEmpty();
  }

  @Test
  void promtoolAcceptsTheMetrics() throws Exception {
    String metrics = Reports.get(port, "/metrics");
    assertThat(metrics)
        .contains("policy=\"" + POLICY_NAME.replace("\\", "\\\\").replace("\"", "\\\"") + "\"");
    Programs.promtool(metrics, "check", "metrics");
  }

  @Test
  void promtoolAcceptsTheRulesAndTheyFire(@TempDir Path folder) throws Exception {
    Path rules = Files.copy(MONITORING.resolve("alerts.yaml"), folder.resolve("alerts.yaml"));
    Path cases =
        Files.copy(
            Path.of(getClass().getResource("alerts-test.yaml").toURI()),
            folder.resolve("test.yaml"));
    Programs.promtool("", "check", "rules", rules.toString());
    Programs.promtool("", "test", "rules", cases.toString());
  }

  @Test
  void theDashboardAndTheRulesAskForMetricsThatExist(@TempDir Path folder) throws Exception {
    List<String> queries =
        Reports.parse(Files.readString(MONITORING.resolve("dashboard.json")))
            .findValuesAsText("expr");
    String metrics = Reports.get(port, "/metrics");
    assertThat(
            Pattern.compile("(?<!:)sluice_\\w+")
                .matcher(queries + Files.readString(MONITORING.resolve("alerts.yaml")))
                .results()
                .map(MatchResult::group))
        .isNotEmpty()
        .allSatisfy(name -> assertThat(metrics).containsPattern("\n" + name + "[{ ]"));

    List<Map<String, String>> asRules =
        queries.stream()
            .map(query -> Map.of("record", "query", "expr", query.replaceAll("\\$__\\w+", "1m")))
            .toList();
    Path rules = folder.resolve("queries.yaml");
    new ObjectMapper()
        .writeValue(
            rules.toFile(),
            Map.of("groups", List.of(Map.of("name", "dashboard", "rules", asRules))));
    Programs.promtool("", "check", "rules", "--lint=none", rules.toString());
  }

  @Test
  void theLogsGiveAPlanWithPlots() throws Exception {
    Path plan = page.resolveSibling("plan.html");
    Reports.text(
        "plan", broker.policyFile().toString(), "--report=" + broker.logs(), "--html=" + plan);
    browser().open(plan.toUri().toString(), 360, "light");

    assertThat(browser.texts("figure h2")).contains("Delay, p99, by load", "Loss, by load");
    assertThat(browser.texts("li")).contains("bulk", SCRIPT);
    assertThat(browser.texts("td")).contains("bulk", SCRIPT, "2x");
    assertThat(browser.texts("script, img")).hasSize(2);
    assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
        .isLessThanOrEqualTo(360);
    assertThat(browser.console()).isEmpty();
  }

  private void assertDrawn() throws Exception {
    assertThat(browser.texts("figure h2"))
        .anyMatch(title -> title.startsWith("Latency by percentile"))
        .anyMatch(title -> title.startsWith("p99 over time"))
        .contains("Delivered a second", "Use of (dispatch), whose rate is 200 KB/s");
    assertThat(
            browser
                .evaluate(
                    "[...document.querySelectorAll('figure svg')].every(plot => [...plot.querySelectorAll('.line, .area')].some(path => path.getAttribute('d').startsWith('M')))")
                .asBoolean())
        .as("every plot has a line")
        .isTrue();
    assertThat(browser.texts("td")).contains(POLICY_NAME, SCRIPT, QUOTES, "unused");
    assertThat(browser.texts("li")).anyMatch(entry -> entry.startsWith(POLICY_NAME));
    assertThat(browser.texts("script, img")).hasSize(2);
    assertThat(browser.console()).isEmpty();
  }

  private Browser browser() throws Exception {
    browser = browser != null ? browser : new Browser(page.resolveSibling("profile"));
    return browser;
  }
}
