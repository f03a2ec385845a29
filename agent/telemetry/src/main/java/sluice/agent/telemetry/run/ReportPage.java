package sluice.agent.telemetry.run;

import java.util.Collections;
import java.util.List;
import sluice.agent.text.HtmlPage;
import sluice.agent.text.JsonWriter;

/** Builds the HTML report, for stored runs and for a live one. The page needs no other file. */
public final class ReportPage {
  private static final String[] SCRIPTS = {
    "format.js",
    "patch.js",
    "plot.js",
    "topology.js",
    "table.js",
    "tables.js",
    "summary.js",
    "choice.js",
    "plots.js",
    "page.js"
  };

  private ReportPage() {}

  /** The page for one run, or for two that are compared. */
  public static String of(List<Run> runs) {
    return html(new JsonWriter().putEach("runs", runs, ReportPage::json), "'none'");
  }

  /** A page that asks its server for {@link #liveData} again and again. */
  public static String live(String liveData) {
    return html(liveData, "'self'");
  }

  public static String liveData(Run run) {
    return new JsonWriter()
        .put("refresh", run.totals.everyMillis)
        .put("runs", Collections.singletonList(SampleJson.withPresent(json(run), run.totals)))
        .toString();
  }

  private static JsonWriter json(Run run) {
    return RunJson.of(run, true)
        .put("name", run.name)
        .put("mode", run.isLive() ? Notices.modeOf(run.totals) : null)
        .putEach("leadingStages", PolicySummary.LEADING_STAGES, stage -> stage.key)
        .put("timeline", run.timeline.json());
  }

  private static String html(Object data, String mayAsk) {
    return HtmlPage.page("page.html", SCRIPTS, data, mayAsk);
  }
}
