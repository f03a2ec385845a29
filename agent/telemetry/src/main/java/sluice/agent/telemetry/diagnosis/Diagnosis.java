package sluice.agent.telemetry.diagnosis;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import sluice.agent.telemetry.diagnosis.trouble.Finding;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;

/** The result of watching a broker: its troubles, and how much was seen. It travels as a sample. */
public final class Diagnosis {
  private static final int MOST_FINDINGS = 20;

  public final double seconds;

  /** How many arrivals and dispatches were seen. */
  public final long messages;

  /** Whether a broker's queues could be read. */
  public final boolean sawBroker;

  /** Whether there were more queues, clients or findings than there was room for. */
  public final boolean isIncomplete;

  /** The worst first. */
  public final List<Finding> findings;

  public Diagnosis(
      double seconds,
      long messages,
      boolean sawBroker,
      boolean isIncomplete,
      List<Finding> findings) {
    this.seconds = seconds;
    this.messages = messages;
    this.sawBroker = sawBroker;
    this.isIncomplete = isIncomplete || findings.size() > MOST_FINDINGS;
    this.findings = findings.subList(0, Math.min(MOST_FINDINGS, findings.size()));
  }

  /** Undoes {@link #addTo}. */
  public static Diagnosis in(Sample sample) {
    Map<Long, Finding> findings = new LinkedHashMap<>();
    for (Row row : sample.all(RowKind.FINDING)) {
      findings
          .computeIfAbsent(row.number("number"), unused -> new Finding(row.name()))
          .waits(row.number("before") / 1e6, row.number("after") / 1e6)
          .add(Finding.Part.valueOf(row.text("type")), row.text("text"));
    }
    Row head = sample.one(RowKind.DIAGNOSIS);
    return new Diagnosis(
        head.number("millis") / 1e3,
        head.number("messages"),
        head.is("broker"),
        head.is("incomplete"),
        new ArrayList<>(findings.values()));
  }

  /** The findings that have a cure. */
  public List<Finding> troubles() {
    return findings.stream().filter(Finding::hasCure).collect(Collectors.toList());
  }

  public void addTo(Sample sample) {
    sample
        .add(RowKind.DIAGNOSIS)
        .put("millis", Math.round(seconds * 1e3))
        .put("messages", messages)
        .put("broker", sawBroker)
        .put("incomplete", isIncomplete);
    for (int number = 0; number < findings.size(); number++) {
      Finding finding = findings.get(number);
      for (Finding.Part part : Finding.Part.values()) {
        for (String text : finding.all(part)) {
          sample
              .add(RowKind.FINDING)
              .put("number", number)
              .put("name", finding.trouble)
              .put("before", Math.round(finding.beforeSeconds() * 1e6))
              .put("after", Math.round(finding.afterSeconds() * 1e6))
              .put("type", part.name())
              .put("text", text);
        }
      }
    }
  }
}
