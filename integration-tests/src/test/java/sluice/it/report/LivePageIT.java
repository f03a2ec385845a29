package sluice.it.report;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.awaitility.core.ThrowingRunnable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import sluice.it.support.Matrix;
import sluice.testbed.Broker;

/** The live page in a browser, on the figures of a scripted JVM. */
class LivePageIT extends PageTest {
  private static final String LINK = "its turn on link 'field'";

  private final List<HttpExchange> unanswered = new CopyOnWriteArrayList<>();
  private HttpServer server;
  private volatile ScriptedJvm served;
  private volatile boolean hangs;

  @BeforeAll
  void serve() throws IOException {
    server = HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/", this::answer);
    server.start();
  }

  @AfterAll
  void stopServing() {
    if (server != null) {
      server.stop(0);
    }
  }

  @ParameterizedTest
  @CsvSource({"360, dark", "1280, light"})
  void opensWithWhoWaitsAndWhy(int width, String scheme) throws Exception {
    ScriptedJvm jvm = busyBroker();
    open(jvm, width, scheme);

    assertThat(headline()).isEqualTo("Traffic waits at bulk.queue");
    assertThat(browser.texts(".findings li"))
        .containsExactly(
            "bulk.queue · consumer crew-1 and 1 more: up to 412 messages waiting in the broker, the next for 3.12 sWhy: "
                + LINK);
    assertThat(isOnFirstScreen(".findings")).isTrue();
    assertThat(table("latency").get(0))
        .contains("total p50 | total p99 | p99 in the broker | p99 at the consumer");
    assertThat(table("latency").get(1))
        .matches(
            "bulk \\| 412 waiting \\| 4.* s \\| 4.* s \\| 4.* s \\| 100.* ms \\| 50/s \\| low");
    assertThat(browser.texts("figure h2"))
        .contains(
            "p99 over time: total",
            "p99 over time: in the broker",
            "p99 over time: at the consumer");
    assertThat(browser.evaluate("document.documentElement.scrollWidth").asInt())
        .isLessThanOrEqualTo(width);
  }

  @Test
  void aDrainedBacklogShowsTheLatencyOfNow() throws Exception {
    open(
        broker()
            .declare("bulk", 1)
            .run(20, jvm -> jvm.deliver("bulk", 100, 22_000, 3))
            .run(10, jvm -> jvm.deliver("bulk", 100, 20, 3)));

    assertThat(headline()).isEqualTo("Nothing waits");
    assertThat(browser.texts("section h2"))
        .anyMatch(title -> title.matches("Latency in the last [5-9] s"));
    assertThat(table("latency").get(1)).matches("bulk \\| flowing \\| 23.* ms \\| 23.* ms .*");
    assertThat(browser.texts("section h2"))
        .contains("Latency by stage, since the start at 2027-01-15 08:00:00 UTC");
    assertThat(table("stages").get(1)).contains("total", "22");
  }

  @ParameterizedTest
  @CsvSource({
    "messages=120 waited=24000000000, 120, 'the next for 24 s'",
    "messages=0 unacknowledged=7 oldest=24000000000, 0, '7 unacknowledged at the consumer, the oldest 24 s old'",
    "messages=120, 120, '120 messages waiting in the broker'"
  })
  void stalledTrafficNeverLooksHealthy(String hold, int waiting, String told) throws Exception {
    ScriptedJvm jvm =
        broker().declare("alerts", 9).run(5, each -> each.deliver("alerts", 5, 18, 2));
    open(
        jvm.hold("pager", "alerts", "the consumer itself", hold)
            .gauge("alerts", "waiting", waiting)
            .run(25, each -> {}));

    assertThat(browser.texts("#headline.alarm")).containsExactly("Traffic waits at alerts.queue");
    assertThat(browser.texts(".findings li.alarm").get(0))
        .contains("pager", told, "the consumer itself");
    assertThat(table("latency").get(1))
        .startsWith("alerts | stalled for 24 s")
        .doesNotContain(" ms");
    assertThat(legend("oldest")).containsExactly("alerts");
  }

  @Test
  void longerWaitsOfBulkDoNotHideAStalledAlert() throws Exception {
    ScriptedJvm jvm = broker().declare("alerts", 9).deliver("alerts", 1, 1, 1);
    for (int i = 0; i < 8; i++) {
      jvm.declare("bulk-" + i, 1)
          .deliver("bulk-" + i, 1, 1, 1)
          .hold("crew-" + i, "bulk-" + i, LINK, "messages=900 waited=60000000000");
    }
    open(
        jvm.hold("pager", "alerts", "the consumer itself", "unacknowledged=1 oldest=3000000000")
            .run(2, each -> {}));

    assertThat(browser.texts(".findings li"))
        .hasSize(6)
        .first()
        .asString()
        .startsWith("alerts.queue");
    assertThat(table("All who wait now")).hasSize(1 + 9);
  }

  @Test
  void aQueueThatNobodyReadsIsNamed() throws Exception {
    open(broker().run(6, jvm -> jvm.sendTo("orphans", 10)));

    assertThat(browser.texts("#headline.good")).isEmpty();
    assertThat(browser.texts(".findings li").get(0)).contains("orphans", "delivered none");
  }

  @Test
  @Tag(Matrix.SLOW)
  void importantAndTroubledPoliciesStayInThePlotsAndOthersCanBeChosen() throws Exception {
    ScriptedJvm jvm = broker().declare("alerts", 9).declare("deleted", 4).declare("lossy", 0);
    IntStream.range(0, 10).forEach(i -> jvm.declare("slow-" + i, 4));
    jvm.run(3, each -> each.deliver("deleted", 9000, 60_000, 1).gauge("deleted", "waiting", 0))
        .remove("declared", "deleted");
    jvm.run(
        10,
        each -> {
          each.deliver("alerts", 1, 1, 1).deliver("lossy", 1, 1, 1).count("lossy", "dropped", 5);
          IntStream.range(0, 10).forEach(i -> each.deliver("slow-" + i, 100, 500 + 50L * i, 1));
        });
    open(jvm);

    for (String plot : List.of("p99", "percentiles", "Delivered a second")) {
      assertThat(legend(plot))
          .hasSize(8)
          .contains("alerts", "lossy")
          .doesNotContain("deleted", "slow-0");
    }
    assertThat(browser.texts("#choice-note").get(0)).startsWith("The plots show 8 of 13 policies");

    browser.click("#choice-note");
    browser.click("input[value='slow-0']");
    jvm.run(1, each -> each.sendTo("later", 1));
    eventually(() -> assertThat(browser.texts("td")).contains("later"));
    assertThat(legend("p99")).hasSize(9).contains("slow-0");
  }

  @Test
  @Tag(Matrix.SLOW)
  void aJvmThatNeverAnswersIsWarnedOf() throws Exception {
    ScriptedJvm jvm = broker().run(3, each -> each.deliver("bulk", 1, 1, 1));
    hangs = true;
    try {
      open(jvm);
      eventually(
          () ->
              assertThat(browser.texts(".problem"))
                  .anyMatch(text -> text.startsWith("The JVM does not answer")));
      assertThat(headline()).startsWith("Not known");
    } finally {
      hangs = false;
    }
    await().until(() -> !unanswered.isEmpty());
    unanswered.forEach(HttpExchange::close);
    eventually(() -> assertThat(headline()).isEqualTo("Nothing waits"));
    assertThat(browser.texts("#notices p")).isEmpty();
  }

  @Test
  void aMissedTargetStandsBesideWhatWasMeasured() throws Exception {
    ScriptedJvm jvm = broker().declare("orders", 7).declare("quotes", 7);
    jvm.row("target", "orders", "p99=5000000 boost=4")
        .row("target", "quotes", "p99=5000000 boost=1");
    // The time at the consumer is no part of a target.
    open(jvm.run(8, each -> each.deliver("orders", 100, 20, 1).deliver("quotes", 100, 2, 900)));

    assertThat(browser.texts("#headline.good")).isEmpty();
    assertThat(table("latency").get(1))
        .startsWith("orders | target missed")
        .containsPattern("5 ms, missed \\(p99 20.* ms\\)");
    assertThat(table("latency").get(2)).contains("quotes", "5 ms, met");
    assertThat(browser.texts("[data-key=targets] .troubled td"))
        .contains("orders", "5 ms", "missed")
        .doesNotContain("quotes");
    assertThat(legend("in the broker")).contains("orders: target");
  }

  @ParameterizedTest
  @CsvSource({
    "observe, nothing is enforced, Nothing waits",
    "off, untouched and unmeasured, the mode is off"
  })
  void aModeThatEnforcesNothingHasANotice(String mode, String meaning, String headline)
      throws Exception {
    open(broker().status("mode=" + mode).run(2, jvm -> {}));

    assertThat(browser.texts(".notice"))
        .singleElement()
        .asString()
        .contains("The mode is '" + mode + "'", meaning);
    assertThat(isOnFirstScreen(".notice")).isTrue();
    assertThat(headline()).contains(headline);
  }

  @Test
  @Tag(Matrix.SLOW)
  void aRefreshKeepsSelectionFocusAndScrolling() throws Exception {
    ScriptedJvm jvm = busyBroker();
    open(jvm, 360, "light");
    browser.evaluate(
        """
        (() => {
          window.scrolled = document.querySelector('[data-key=stages] .scroll');
          scrolled.focus();
          scrolled.scrollLeft = 60;
          getSelection().selectAllChildren(document.querySelector('[data-key=counts] tr:last-child'));
        })()""");
    String selected = browser.evaluate("getSelection().toString()").asText();
    String top = "Math.round(scrolled.getBoundingClientRect().top)";
    int topBefore = browser.evaluate(top).asInt();
    List<String> stagesBefore = table("stages");

    jvm.row("problem", "", "text=something+new")
        .run(1, each -> each.deliver("bulk", 50, 4000, 100));
    eventually(() -> assertThat(browser.texts("#notices p")).contains("Something new"));

    assertThat(table("stages")).isNotEqualTo(stagesBefore);
    assertThat(browser.evaluate("getSelection().toString()").asText())
        .contains("bulk")
        .isEqualTo(selected);
    assertThat(
            browser.evaluate("document.activeElement === scrolled && scrolled.scrollLeft").asInt())
        .isEqualTo(60);
    assertThat(browser.evaluate(top).asInt()).isCloseTo(topBefore, within(1));
    assertThat(browser.texts(".paused h2")).singleElement().asString().startsWith("Counts");

    browser.evaluate("getSelection().removeAllRanges()");
    eventually(() -> assertThat(browser.texts(".paused")).isEmpty());
  }

  @Test
  void anEditSaysWhatChangedAndARefusalStaysInView() throws Exception {
    ScriptedJvm.Step traffic = jvm -> jvm.deliver("bulk", 10, 5, 1);
    ScriptedJvm jvm =
        broker()
            .declare("bulk", 1)
            .run(3, traffic)
            .mark("reload", "policy file reloaded: added 'bulk'")
            .run(3, traffic);
    jvm.mark("rejected", "qos.yaml:7: unknown key").status("mode=enforce rejected=true");
    open(
        jvm.row(
                "problem",
                "",
                "text=" + ScriptedJvm.word("the file was rejected: qos.yaml:7: unknown key"))
            .run(30, traffic));

    assertThat(browser.texts("#about p"))
        .anyMatch(line -> line.endsWith("policy file reloaded: added 'bulk'"));
    assertThat(browser.texts("#notices .problem"))
        .containsExactly("The file was rejected: qos.yaml:7: unknown key");
    assertThat(isOnFirstScreen("#notices .problem")).isTrue();
    assertThat(browser.texts("[data-key=p99] .mark.edit"))
        .singleElement()
        .asString()
        .contains("added 'bulk'");
    assertThat(browser.texts("[data-key=p99] .mark.bad"))
        .singleElement()
        .asString()
        .contains("unknown key");
    assertThat(
            browser.strings(
                "[...document.querySelectorAll('[data-key=p99] .mark')].map(mark => getComputedStyle(mark).stroke)"))
        .doesNotHaveDuplicates();
  }

  @Test
  void aNewIntervalKeepsThePlots() throws Exception {
    ScriptedJvm jvm = broker().interval(5000).run(6, each -> each.deliver("bulk", 500, 5, 1));
    open(jvm.interval(1000).run(4, each -> each.deliver("bulk", 100, 5, 1)));

    List<Double> heights = heights("Delivered a second", "bulk");
    assertThat(heights).hasSize(10).containsOnly(heights.get(0));
  }

  @Test
  @Tag(Matrix.SLOW)
  void aRestartUnderAnOpenPageIsSaid() throws Exception {
    open(busyBroker());
    served =
        jvm("logs", "broker", "east", ScriptedJvm.START_MILLIS + 600_000)
            .declare("fresh", 4)
            .run(2, jvm -> jvm.deliver("fresh", 1, 1, 1));

    eventually(
        () ->
            assertThat(browser.texts(".notice"))
                .anyMatch(text -> text.startsWith("Sluice started anew at 2027-01-15 08:10:00")));
    assertThat(headline()).isEqualTo("Nothing waits");
    assertThat(legend("p99")).containsExactly("fresh");
  }

  /** Bulk waits for a full link, and alerts pass. */
  private ScriptedJvm busyBroker() throws Exception {
    return broker()
        .declare("alerts", 9)
        .declare("bulk", 1)
        .row("pipe", "field", "rate=300000")
        .hold("crew-1", "bulk", LINK, "messages=412 waited=3120000000")
        .hold("crew-2", "bulk", LINK, "messages=400 waited=3000000000")
        .gauge("bulk", "waiting", 412)
        .run(
            12,
            jvm ->
                jvm.deliver("alerts", 5, 18, 2)
                    .deliver("bulk", 50, 4000, 100)
                    .carry("field", 9, 30_000)
                    .carry("field", 1, 270_000));
  }

  private void open(ScriptedJvm jvm) throws Exception {
    open(jvm, 1280, "light");
  }

  private void open(ScriptedJvm jvm, int width, String scheme) throws Exception {
    served = jvm;
    browser.open(
        "http://" + Broker.LOOPBACK + ":" + server.getAddress().getPort() + "/", width, scheme);
  }

  private static void eventually(ThrowingRunnable assertion) {
    await().atMost(Duration.ofSeconds(60)).untilAsserted(assertion);
  }

  private void answer(HttpExchange exchange) throws IOException {
    boolean isPage = exchange.getRequestURI().getPath().equals("/");
    if (hangs && !isPage) {
      unanswered.add(exchange);
      return;
    }
    try (exchange) {
      byte[] body = (isPage ? served.livePage() : served.liveData()).getBytes(UTF_8);
      exchange.getResponseHeaders().set("Content-Type", isPage ? "text/html" : "application/json");
      exchange.getResponseHeaders().set("Cache-Control", "no-store");
      exchange.sendResponseHeaders(200, body.length);
      exchange.getResponseBody().write(body);
    } catch (ReflectiveOperationException fault) {
      throw new IOException(fault);
    }
  }
}
