package sluice.agent.predict.result;

import static java.util.stream.Collectors.toList;

import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;
import sluice.agent.text.Figures;
import sluice.agent.text.Html;
import sluice.agent.text.Json;
import sluice.agent.text.TextTable;
import sluice.policy.text.Printable;

/** The outcomes of a sweep of loads, as a table, as JSON or as a page with plots. */
public final class Prediction {
  private static final String[] SCRIPTS = {"format.js", "plot.js", "tables.js", "plan.js"};

  public final List<Outcome> outcomes = new ArrayList<>();

  /** What it assumed or left out, in sentences. */
  public final List<String> notes = new ArrayList<>();

  private final String subject;
  private final String loadUnit;

  /**
   * Starts empty.
   *
   * @param subject what each outcome is of
   * @param loadUnit what follows the figure of a load
   */
  public Prediction(String subject, String loadUnit) {
    this.subject = subject;
    this.loadUnit = loadUnit;
  }

  public String text() {
    List<Measure> measures = measures();
    TextTable table =
        new TextTable(
            Stream.concat(Stream.of("load", subject), measures.stream().map(each -> each.heading))
                .toArray(String[]::new));
    for (Outcome outcome : outcomes) {
      table.add(
          Stream.concat(
                  Stream.of(Figures.number(outcome.load) + loadUnit, outcome.name),
                  measures.stream().map(measure -> cell(outcome, measure)))
              .toArray());
    }
    StringBuilder text = new StringBuilder(table.toString());
    notes.forEach(note -> text.append(Printable.line(note)).append('\n'));
    return text.toString();
  }

  public Json json() {
    return new Json()
        .put("outcomes", outcomes.stream().map(this::json).collect(toList()))
        .put("notes", notes);
  }

  public String page() {
    Json data =
        json()
            .put("subject", subject)
            .put("loadUnit", loadUnit)
            .put("measures", measures().stream().map(Prediction::json).collect(toList()));
    return Html.page("plan.html", SCRIPTS, data, "'none'");
  }

  private List<Measure> measures() {
    return Stream.of(Measure.values())
        .filter(measure -> outcomes.stream().anyMatch(outcome -> outcome.get(measure) != null))
        .collect(toList());
  }

  private static String cell(Outcome outcome, Measure measure) {
    Double value = outcome.get(measure);
    return value == null ? "-" : measure.inWords(value);
  }

  private Json json(Outcome outcome) {
    Json json = new Json().put("load", outcome.load).put("name", outcome.name);
    measures().forEach(measure -> json.put(measure.key, outcome.get(measure)));
    return json;
  }

  private static Json json(Measure measure) {
    return new Json()
        .put("key", measure.key)
        .put("heading", measure.heading)
        .put("unit", measure.unit.name().toLowerCase(Locale.ROOT))
        .put("title", measure.plotTitle);
  }
}
