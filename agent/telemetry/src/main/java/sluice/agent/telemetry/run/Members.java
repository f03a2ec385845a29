package sluice.agent.telemetry.run;

import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import sluice.agent.telemetry.sample.Row;
import sluice.agent.telemetry.sample.RowKind;
import sluice.agent.telemetry.sample.Sample;
import sluice.agent.text.JsonWriter;

/** The agents that a sample tells of, and how each differs from most of the others. */
public final class Members {
  private final List<Row> heard;
  private final List<String> silent;
  private final String usualRelease;
  private final String usualPolicy;

  public Members(Sample sample) {
    heard = sample.all(RowKind.MEMBER);
    silent = sample.names(RowKind.BROKER).stream().distinct().collect(Collectors.toList());
    silent.removeAll(sample.names(RowKind.MEMBER));
    usualRelease = mostCommon("release");
    usualPolicy = mostCommon("policy");
  }

  /**
   * A row for each, or none if there is only one. One that was not heard from has {@code silent}.
   */
  public List<Row> rows() {
    List<Row> rows = new ArrayList<>(heard);
    silent.forEach(name -> rows.add(new Row(RowKind.MEMBER).put("name", name).put("silent", true)));
    return rows.size() > 1 ? rows : new ArrayList<>();
  }

  /** What is wrong with it or unlike the others, in words; empty if nothing is. */
  public String remarks(Row member) {
    List<String> remarks = new ArrayList<>();
    if (member.is("silent")) {
      remarks.add("not heard from");
    }
    if (!member.text("problem").isEmpty()) {
      remarks.add("NOT working: " + member.text("problem"));
    }
    if (hasOtherRelease(member)) {
      remarks.add(member.text("release").isEmpty() ? "an earlier release" : "another release");
    }
    if (hasOtherPolicy(member)) {
      remarks.add("another policy file");
    }
    return String.join("; ", remarks);
  }

  public JsonWriter json(Row member) {
    return new JsonWriter()
        .put("name", member.name())
        .put("heard", !member.is("silent"))
        .put("release", member.text("release"))
        .put("policy", member.text("policy"))
        .put("problem", member.text("problem"))
        .put("otherRelease", hasOtherRelease(member))
        .put("otherPolicy", hasOtherPolicy(member))
        .put("remarks", remarks(member));
  }

  private boolean hasOtherRelease(Row member) {
    return !member.is("silent") && !member.text("release").equals(usualRelease);
  }

  private boolean hasOtherPolicy(Row member) {
    return !member.text("policy").isEmpty() && !member.text("policy").equals(usualPolicy);
  }

  /** Of equally common values, the first. */
  private String mostCommon(String key) {
    Map<String, Integer> counts = new LinkedHashMap<>();
    heard.forEach(row -> counts.merge(row.text(key), 1, Integer::sum));
    counts.remove("");
    return counts.entrySet().stream()
        .reduce((most, next) -> next.getValue() > most.getValue() ? next : most)
        .map(Map.Entry::getKey)
        .orElse("");
  }
}
