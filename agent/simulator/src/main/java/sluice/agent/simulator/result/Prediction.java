package sluice.agent.simulator.result;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import sluice.agent.text.HtmlPage;
import sluice.agent.text.JsonWriter;
import sluice.agent.text.NumberFormats;
import sluice.agent.text.TextTable;
import sluice.spi.host.Printable;

/** The simulator's results for a range of loads, as a table, as JSON or as a page with plots. */
public final class Prediction {
  private static final String[] SCRIPTS = {
    "format.js", "plot.js", "patch.js", "table.js", "choice.js", "plan.js"
  };

  public final List<PredictedOutcome> outcomes = new ArrayList<>();

  /** What the simulation assumed or left out, in sentences. */
  public final List<String> notes = new ArrayList<>();

  /** Where each class's trouble starts, the earliest first; empty if the model has no classes. */
  public final List<TroubleOnset> onsets = new ArrayList<>();

  /** What the page plots, in order of load; if it is empty, the page plots {@link #outcomes}. */
  public final List<PredictedOutcome> plotted = new ArrayList<>();

  /** What the prediction was made from: a description for each label. */
  public final Map<String, String> inputs = new LinkedHashMap<>();

  private final String subject;
  private final String loadUnit;

  /**
   * Creates an empty prediction.
   *
   * @param subject the heading of the column that names each outcome, such as "class"
   * @param loadUnit the text that follows the figure of a load
   */
  public Prediction(String subject, String loadUnit) {
    this.subject = subject;
    this.loadUnit = loadUnit;
  }

  public String text() {
    TextTable<PredictedOutcome> table =
        TextTable.of(outcomes.stream())
            .column("load", outcome -> NumberFormats.number(outcome.load) + loadUnit)
            .column(subject, outcome -> outcome.name);
    predictedMetrics().forEach(metric -> table.column(metric.heading, row -> cell(row, metric)));
    StringBuilder text = new StringBuilder();
    onsets.forEach(onset -> text.append(Printable.line(onset.sentence())).append('\n'));
    text.append(onsets.isEmpty() ? "" : "\n").append(table);
    notes.forEach(note -> text.append(Printable.line(note)).append('\n'));
    return text.toString();
  }

  public JsonWriter json() {
    List<PredictedMetric> metrics = predictedMetrics();
    JsonWriter given = new JsonWriter();
    inputs.forEach(given::put);
    return new JsonWriter()
        .putEach("onsets", onsets, TroubleOnset::json)
        .putEach("outcomes", outcomes, outcome -> json(outcome, metrics))
        .put("notes", notes)
        .put("inputs", given);
  }

  public String page() {
    List<PredictedMetric> metrics = predictedMetrics();
    JsonWriter data =
        json()
            .putEach(
                "plotted",
                plotted.isEmpty() ? outcomes : plotted,
                outcome -> json(outcome, metrics))
            .put("subject", subject)
            .put("loadUnit", loadUnit)
            .putEach("measures", metrics, Prediction::json);
    return HtmlPage.page("plan.html", SCRIPTS, data, "'none'");
  }

  private List<PredictedMetric> predictedMetrics() {
    return Stream.of(PredictedMetric.values())
        .filter(metric -> outcomes.stream().anyMatch(outcome -> outcome.get(metric) != null))
        .collect(toList());
  }

  private static String cell(PredictedOutcome outcome, PredictedMetric metric) {
    Double value = outcome.get(metric);
    return value == null ? "-" : metric.inWords(value);
  }

  private static JsonWriter json(PredictedOutcome outcome, List<PredictedMetric> metrics) {
    JsonWriter json = new JsonWriter().put("load", outcome.load).put("name", outcome.name);
    metrics.forEach(metric -> json.put(metric.key, outcome.get(metric)));
    return json.put("troubled", TroubleOnset.isTroubled(outcome));
  }

  private static JsonWriter json(PredictedMetric metric) {
    return new JsonWriter()
        .put("key", metric.key)
        .put("heading", metric.heading)
        .put("unit", metric.unit.name().toLowerCase(Locale.ROOT))
        .put("title", metric.plotTitle);
  }
}
