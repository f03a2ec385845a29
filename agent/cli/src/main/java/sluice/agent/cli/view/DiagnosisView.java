package sluice.agent.cli.view;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import sluice.agent.telemetry.diagnosis.Diagnosis;
import sluice.agent.telemetry.diagnosis.trouble.Finding;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;
import sluice.spi.host.Printable;

/** Formats the output of {@code doctor}, as text or JSON. */
public final class DiagnosisView {
  private static final String INDENT = "   ";

  private final long pid;
  private final Sample sample;
  private final Diagnosis diagnosis;
  private final @Nullable Path file;

  /**
   * Takes the agent's answer.
   *
   * @param file where the cures are written, if anywhere
   */
  public DiagnosisView(long pid, Sample sample, @Nullable Path file) {
    this.pid = pid;
    this.sample = sample;
    this.diagnosis = Diagnosis.in(sample);
    this.file = file;
  }

  public String text() {
    List<Finding> troubles = diagnosis.troubles();
    List<String> lines = new ArrayList<>();
    lines.add(pid + ": " + verdict(troubles.size()));
    for (int i = 0; i < troubles.size(); i++) {
      lines.add("");
      lines.add(Printable.line((i + 1) + ". " + troubles.get(i).title()));
      addTrouble(lines, troubles.get(i));
    }
    for (Finding remark : remarks()) {
      lines.add("");
      lines.add(Printable.line("Also: " + remark.title()));
      addTexts(lines, remark, Finding.Part.EVIDENCE);
      addTexts(lines, remark, Finding.Part.CAUTION);
    }
    if (diagnosis.isIncomplete) {
      lines.add("");
      lines.add("There was more to see than there was room for, so other troubles may be left.");
    }
    if (!troubles.isEmpty()) {
      lines.add("");
      lines.add(Printable.line(nextStep()));
    }
    return String.join("\n", lines) + "\n";
  }

  public JsonWriter json() {
    return new JsonWriter()
        .put("pid", pid)
        .put("seconds", diagnosis.seconds)
        .put("messages", diagnosis.messages)
        .put("incomplete", diagnosis.isIncomplete)
        .putEach("troubles", diagnosis.troubles(), DiagnosisView::json)
        .putEach("remarks", remarks(), DiagnosisView::json);
  }

  private static JsonWriter json(Finding finding) {
    boolean hasWaits = finding.beforeSeconds() > 0;
    return new JsonWriter()
        .put("trouble", finding.trouble)
        .put("title", finding.title())
        .put("evidence", finding.all(Finding.Part.EVIDENCE))
        .put("cure", linesOf(new CureText(Collections.singletonList(finding)).sections(false)))
        .putEach(
            "choices",
            finding.all(Finding.Part.CHOICE),
            choice -> linesOf(CureText.entry("  ", choice, new HashSet<>())))
        .put("gain", String.join(" ", finding.all(Finding.Part.GAIN)))
        .put("before", hasWaits ? Long.valueOf(Math.round(finding.beforeSeconds() * 1000)) : null)
        .put("after", hasWaits ? Long.valueOf(Math.round(finding.afterSeconds() * 1000)) : null)
        .put("cautions", finding.all(Finding.Part.CAUTION));
  }

  private static String linesOf(List<String> lines) {
    return lines.stream().map(line -> line + "\n").collect(Collectors.joining());
  }

  private List<Finding> remarks() {
    return diagnosis.findings.stream()
        .filter(finding -> !finding.hasCure())
        .collect(Collectors.toList());
  }

  private String verdict(int troubles) {
    String watched = " in " + Math.round(diagnosis.seconds) + " s of watching.";
    if (troubles > 0) {
      return troubles + (troubles == 1 ? " trouble" : " troubles") + " found" + watched;
    }
    if (!remarks().isEmpty()) {
      return "nothing that a policy would cure was found" + watched;
    }
    return diagnosis.messages == 0
        ? "no message moved" + watched + " Run this again while the trouble lasts."
        : "the traffic is healthy. No trouble was found" + watched;
  }

  private static void addTrouble(List<String> lines, Finding finding) {
    addTexts(lines, finding, Finding.Part.EVIDENCE);
    lines.add("");
    lines.add(INDENT + "Cure:");
    new CureText(Collections.singletonList(finding))
        .sections(false)
        .forEach(line -> lines.add(INDENT + "  " + line));
    lines.add("");
    addTexts(lines, finding, Finding.Part.GAIN);
    addTexts(lines, finding, Finding.Part.CAUTION);
    if (!finding.all(Finding.Part.CHOICE).isEmpty()) {
      lines.add("");
      lines.add(INDENT + "To put some messages first, add one of these under 'policies':");
      finding
          .all(Finding.Part.CHOICE)
          .forEach(
              choice -> lines.addAll(CureText.entry(INDENT + "    ", choice, new HashSet<>())));
    }
  }

  private static void addTexts(List<String> lines, Finding finding, Finding.Part part) {
    finding.all(part).forEach(text -> lines.addAll(CureText.wrapped(INDENT, text)));
  }

  private String nextStep() {
    if (!sample.all(RowKind.DECLARED).isEmpty() || !sample.all(RowKind.PIPE).isEmpty()) {
      return "Add these lines to the policy file that is in force: "
          + sample.one(RowKind.STATUS).text("file");
    }
    return (file == null
            ? "Put these lines in a file, or use --write FILE. Then: "
            : "Read " + file + ", and then: ")
        + "java -jar sluice-agent.jar attach "
        + pid
        + " "
        + (file == null ? "FILE" : file);
  }
}
